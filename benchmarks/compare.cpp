// How often tune compare raises a false alarm, and catches a slowdown: compare-benchmark FOLDER
//
// FOLDER holds repeated runs of one unchanged build. Each ordered pair of a series is compared as it is, and
// with every sample of the second run stretched by 10%.
#include <fmt/core.h>

#include "base/error.hpp"
#include "results/compare/comparison.hpp"
#include "results/store/labels.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

Entry stretched(Entry entry, double factor) {
  Trial winner = *entry.run.leader();
  winner.time_ms = factor * winner.time_ms.value();
  for (auto& process : winner.samples_ms) {
    for (double& sample : process) sample *= factor;
  }
  entry.run.trials.record(winner);
  return entry;
}

std::string verdict_shares(const Entries& series, double factor) {
  std::map<Verdict, double> counts;
  for (const Entry* after : series) {
    const Entry changed = stretched(*after, factor);
    for (const Entry* before : series) {
      if (before != after) ++counts[compare_runs({before}, {&changed}, {}).pairs.front().verdict];
    }
  }
  std::string text;
  for (const auto& [verdict, count] : counts)
    text +=
        fmt::format("  {:.1f}% {}", 100 * count / static_cast<double>(series.size() * (series.size() - 1)),
                    name_of(verdict));
  return text;
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  if (argc != 2) throw tune::InputError("usage: compare-benchmark FOLDER");
  const tune::History history = tune::read_history({argv[1]});
  for (tune::Entries series : by_series(history.all())) {
    std::erase_if(series, [](const tune::Entry* entry) { return entry->run.leader() == nullptr; });
    if (series.size() < 2) continue;
    fmt::print("{} on {}, {} runs\n  unchanged:{}\n  10% slower:{}\n", case_label(series[0]->run.header),
               series[0]->run.header.machine, series.size(), tune::verdict_shares(series, 1),
               tune::verdict_shares(series, 1.1));
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
