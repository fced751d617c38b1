// The winners of earlier runs of a problem.
#include "tuner/engine/earlier_winners.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "results/store/identity.hpp"

namespace tune {
namespace {

// A parameter that the plugin has gained since gets its default.
std::optional<Configuration> in_space(const Configuration& old, const Space& space) {
  if (const auto point = space.find(old)) return space.configuration(*point);
  for (std::size_t branch = 0; branch < space.branches().size(); ++branch) {
    Configuration config = space.configuration(space.default_point(branch));
    if (config.backend != old.backend || config.variant != old.variant) continue;
    for (const auto& [name, value] : old.parameters) config.parameters[name] = value;
    if (space.find(config)) return config;
  }
  return std::nullopt;
}

}  // namespace

EarlierWinners::EarlierWinners(const Options& options, const Header& now, const Space& space)
    : asked_for_(!options.winner_files.empty()) {
  std::vector<const Run*> runs;
  for (const Run& run : options.earlier) {
    if (run.best() != nullptr && same_case(run.header, now)) runs.push_back(&run);
  }
  std::ranges::stable_partition(runs, [&](const Run* run) { return run->header.machine == now.machine; });
  for (const Run* run : runs) {
    const std::optional<Configuration> config = in_space(run->best()->config, space);
    const Winner winner{config.value_or(run->best()->config),
                        run == runs.front() && run->header.machine == now.machine, config.has_value()};
    if (std::ranges::count(winners_, winner.config, &Winner::config) == 0) winners_.push_back(winner);
  }
  if (options.reuse == Reuse::always && winners_.empty()) {
    const bool input_differs = std::ranges::any_of(
        options.earlier, [&](const Run& run) { return run.header.input_hash != now.input_hash; });
    throw InputError(
        "{} is not the problem that was recorded: {}", case_label(now),
        input_differs ? "the contents of its input differ" : "the plugin or its settings differ");
  }
  replace_search_ = options.reuse == Reuse::always || (options.reuse != Reuse::never && !winners_.empty() &&
                                                       winners_.front().own && winners_.front().fits);
}

void EarlierWinners::enter(Session& session, RunFile& file, std::vector<std::string>& notes) const {
  if (asked_for_ && winners_.empty())
    notes.emplace_back("--winners has none for this problem and way of timing");
  for (const Winner& winner : winners_) {
    if (winner.fits) {
      session.pin(winner.config);
      if (replace_search_ && winners_.front().own && !winner.own) session.exclude(winner.config);
    } else if (winner.own && !replace_search_) {
      notes.push_back("this machine's earlier winner is outside today's space: " + to_string(winner.config));
    } else if (session.trials().find(winner.config) == nullptr) {
      Trial trial;
      trial.config = winner.config;
      trial.status = Status::invalid;
      trial.reason = "it is outside the space that this plugin has on this machine; see tune list";
      file.append(trial);
    }
  }
}

}  // namespace tune
