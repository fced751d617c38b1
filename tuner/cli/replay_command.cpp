// `tune replay`: searches a recorded space.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/interrupt.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/option_table.hpp"
#include "tuner/search/replay.hpp"
#include "tuner/setup/priors.hpp"

namespace tune {
namespace {

// 25, 50, 100 and so on, and the last.
std::vector<std::size_t> milestones(std::size_t trials) {
  std::vector<std::size_t> counts;
  for (std::size_t count = 25; count < trials; count *= 2) counts.push_back(count);
  counts.push_back(trials);
  return counts;
}

std::string shares_text(const std::map<std::size_t, std::vector<double>>& shares) {
  std::vector<std::vector<std::string>> rows{
      {"trials", "mean share of the optimum", "worst", "optimum found"}};
  for (const auto& [trials, values] : shares) {
    double sum = 0;
    for (const double value : values) sum += value;
    rows.push_back({std::to_string(trials), fmt::format("{:.3f}", sum / static_cast<double>(values.size())),
                    fmt::format("{:.3f}", std::ranges::min(values)),
                    fmt::format("{} of {}", std::ranges::count(values, 1.0), values.size())});
  }
  return align_columns(rows);
}

std::vector<std::string> notes_on(const Recording& recording, const Replay& replay) {
  std::vector<std::string> notes = recording.notes;
  const std::size_t repeats = recording.rows.size() - static_cast<std::size_t>(replay.space().size());
  if (repeats > 0)
    notes.push_back(
        fmt::format("{} repeated a configuration; the first of each counts", counted(repeats, "row")));
  if (std::ranges::count(recording.objectives, "time") < std::ssize(recording.objectives)) {
    notes.push_back(fmt::format("the file was tuned for {}, but a replay ranks by time",
                                shorten(join(recording.objectives, ", "), 200)));
  }
  return notes;
}

}  // namespace

int replay_command(const Arguments& arguments) {
  std::string path;
  Options options;
  std::uint64_t trials = 200;
  std::uint64_t repeats = 1;
  CommandLine line("tune replay",
                   "Searches a recorded space: a CSV table, a run file, a Kernel Tuner cache or T4.");
  line.add_positional("TABLE", "The recorded space, gzipped or not", path, true);
  line.add_option("--trials", "N", "Configurations to try (200)",
                  [&](const std::string& text) { trials = parse_count(text, 1); });
  line.add_option("--repeat", "R", "Searches, with consecutive seeds (1)",
                  [&](const std::string& text) { repeats = parse_count(text, 1); });
  line.add_options(options, {"seed", "strategy", "prior", "json"});
  line.parse(arguments);

  const Recording recording = read_recording(path);
  const Replay replay(recording.rows);
  Progress progress(false);
  for (const std::string& note : notes_on(recording, replay)) progress.say("note: " + printable(note));
  const std::vector<Prior> priors = read_priors(options.priors, replay.space(), {}, progress);
  trials = std::min(trials, static_cast<std::uint64_t>(replay.space().size()));
  const std::string strategy = strategy_for(options.strategy, replay.space(), trials);
  if (!options.priors.empty() && strategy != strategy_names().front())
    progress.say(fmt::format("note: the {} strategy does not use priors", strategy));
  std::map<std::size_t, std::vector<double>> shares;
  const std::uint64_t first_seed = options.seed.value_or(0);
  for (std::uint64_t seed = first_seed; seed < first_seed + repeats; ++seed) {
    progress.doing(fmt::format("search {} of {}", seed - first_seed + 1, repeats));
    const std::vector<std::size_t> order =
        replay.run(options.strategy, seed, trials, priors, throw_if_interrupted);
    for (const std::size_t count : milestones(trials))
      shares[count].push_back(replay.share_of_optimum(order, count));
    progress.clear();
    if (options.json) {
      print_result(fmt::format(R"({{"seed":{},"order":[{}],"share_of_optimum":{}}})"
                               "\n",
                               seed, fmt::join(order, ","), shares[trials].back()));
    }
  }
  if (!replay.optimum_ms()) {
    progress.say("every configuration in " + path + " failed");
    return exit_bad_answer;
  }
  if (!options.json) {
    print_result(fmt::format("{}: {:.0f} configurations, optimum {}, strategy {}\n{}", printable(path),
                             replay.space().size(), format_ms(*replay.optimum_ms()), strategy,
                             shares_text(shares)));
  }
  return exit_done;
}

}  // namespace tune
