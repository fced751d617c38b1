// Measures the search: search-benchmark costs | search-benchmark scores|priors|misled FOLDER [SEEDS [TRIALS
// [STRATEGY]]]
//
// FOLDER holds tables named <kernel>__<gpu>.csv. With `priors` a table gets its kernel's other tables as
// priors; with `misled`, its own times in reverse order of rows, which is smooth and wrong.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"
#include "results/stats/statistics.hpp"
#include "tests/tuner/spaces.hpp"
#include "tuner/search/replay.hpp"

namespace tune {
namespace {

void measure_costs() {
  std::vector<double> builds_ms;
  while (builds_ms.size() < 9) {
    const Stopwatch watch;
    if (test::stencil_space().size() == 82984) builds_ms.push_back(1000 * watch.seconds());
  }
  fmt::print("listing 82,984 of 4,440,000 points: {:.1f} ms\n", median(builds_ms));

  const Space space({test::cube(12)}, {}, {});
  const auto strategy = make_strategy(strategy_names().front(), {space, 0, {}});
  std::vector<double> proposals_ms;
  double best = HUGE_VAL;
  for (int trial = 1; trial <= 5200; ++trial) {
    const Stopwatch watch;
    const Point point = strategy->ask(1).front();
    double score = 1;
    for (std::size_t i = 0; i < point.levels.size(); ++i)
      score += 0.02 * std::pow(point.levels[i] - static_cast<double>(i % 10), 2);
    strategy->tell({point, std::log(score)});
    best = std::min(best, score);
    proposals_ms.push_back(1000 * watch.seconds());
    if (trial != 200 && trial != 5200) continue;
    const std::vector last(proposals_ms.end() - 200, proposals_ms.end());
    fmt::print(
        "10^12 points, trials {} to {}: a proposal takes {:.2f} ms (at most {:.2f}); best {:.2f}, optimum "
        "1\n",
        trial - 199, trial, median(last), std::ranges::max(last), best);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("peak memory: {} MB\n", usage.ru_maxrss * 1024 / 1'000'000);
}

std::vector<Prior> priors_for(const std::string& mode, const std::string& name,
                              const std::map<std::string, RecordedTrials>& tables, const Space& space) {
  std::vector<Prior> priors;
  for (const auto& [other, table] : tables) {
    const bool sibling = other != name && other.starts_with(name.substr(0, name.find("__") + 2));
    if (mode == "priors" ? sibling : mode == "misled" && other == name)
      priors.push_back(prior_from(table, space, {}));
  }
  for (std::size_t i = 0; mode == "misled" && i < priors[0].size() / 2; ++i)
    std::swap(priors[0][i].loss, priors[0][priors[0].size() - 1 - i].loss);
  return priors;
}

void measure_scores(const std::vector<std::string>& words) {
  const int seeds = words.size() > 2 ? std::stoi(words[2]) : 20;
  const std::size_t trials = words.size() > 3 ? std::stoul(words[3]) : 200;
  std::map<std::string, RecordedTrials> tables;
  for (const auto& entry : std::filesystem::directory_iterator(words.at(1))) {
    const std::string name = entry.path().stem();
    if (entry.path().extension() == ".csv" && name.find("__") != std::string::npos)
      tables[name] = read_recording(entry.path()).rows;
  }
  const auto print = [](const std::string& label, const std::map<std::size_t, double>& sums, double count) {
    fmt::print("{:28}", label);
    for (const auto& [after, sum] : sums) fmt::print("  {}: {:.4f}", after, sum / count);
    fmt::print("\n");
  };
  std::map<std::size_t, double> totals;
  std::uint64_t seed = 0;  // No two searches share one.
  const Stopwatch watch;
  for (const auto& [name, table] : tables) {
    const Replay replay(table);
    const std::vector<Prior> priors = priors_for(words[0], name, tables, replay.space());
    std::map<std::size_t, double> sums;
    for (int i = 0; i < seeds; ++i) {
      const auto order = replay.run(words.size() > 4 ? words[4] : "", seed++, trials, priors, [] {});
      for (std::size_t after = 25; after <= trials; after *= 2)
        sums[after] += replay.share_of_optimum(order, after);
    }
    for (const auto& [after, sum] : sums) totals[after] += sum;
    print(name, sums, seeds);
  }
  const auto searches = static_cast<double>(seeds * tables.size());
  print(
      fmt::format("mean, {:.2f} ms a trial", 1000 * watch.seconds() / searches / static_cast<double>(trials)),
      totals, searches);
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 1 && words[0] == "costs") {
    tune::measure_costs();
  } else if (words.size() >= 2 && (words[0] == "scores" || words[0] == "priors" || words[0] == "misled")) {
    tune::measure_scores(words);
  } else {
    fmt::print(stderr,
               "usage: search-benchmark costs | scores|priors|misled FOLDER [SEEDS [TRIALS [STRATEGY]]]\n");
    return 2;
  }
}
