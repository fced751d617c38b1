// The winners of earlier runs of a problem.
#include "tuner/setup/earlier_winners.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "results/compare/pairing.hpp"
#include "results/compare/recorded_values.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"
#include "results/store/labels.hpp"

namespace tune {
namespace {

Configuration with_declared_values(Configuration config, const VariantInfo& variant) {
  for (const Parameter& parameter : variant.parameters) {
    const auto recorded = config.parameters.find(parameter.name);
    if (recorded == config.parameters.end()) continue;
    if (const Value* declared = find_recorded(parameter, recorded->second)) recorded->second = *declared;
  }
  return config;
}

std::string why_another_problem(const Header& recorded, const Header& now) {
  if (recorded.input_hash != now.input_hash) return "the contents of its input differ";
  if (is_edit_of(recorded, now)) return edit_explanation(recorded, now);
  return "the plugin or its settings differ";
}

// A parameter that the plugin has gained since gets its default.
std::optional<Configuration> in_space(const Configuration& old, const Space& space) {
  for (std::size_t branch = 0; branch < space.branches().size(); ++branch) {
    Configuration config = space.configuration(space.default_point(branch));
    if (config.backend != old.backend || config.variant != old.variant) continue;
    const Configuration recorded = with_declared_values(old, space.branches()[branch].variant());
    if (const auto point = space.find(recorded)) return space.configuration(*point);
    // A parameter that was found in a program goes when its kernel does.
    const bool may_have_gone = space.branches()[branch].variant().finds_parameters;
    for (const auto& [name, value] : recorded.parameters) {
      if (!may_have_gone || config.parameters.contains(name)) config.parameters[name] = value;
    }
    if (space.find(config)) return config;
  }
  return std::nullopt;
}

}  // namespace

EarlierWinners::EarlierWinners(const Options& options, const Header& now, const Space& space)
    : clock_(options.clock), asked_for_(!options.winner_files.empty()) {
  std::vector<const Run*> runs;
  for (const Run& run : options.earlier) {
    if (run.best() != nullptr && same_problem(run.header, now)) runs.push_back(&run);
  }
  // A bench was told which runs are its own. A search leaves out those of other programs of the same
  // description.
  const auto is_of_program = [&](const Run* run) { return same_program(run->header, now); };
  if (options.reuse != Reuse::always && std::ranges::any_of(runs, is_of_program))
    std::erase_if(runs, std::not_fn(is_of_program));
  std::ranges::stable_partition(runs, [&](const Run* run) { return same_machine(run->header, now); });
  if (options.reuse == Reuse::always && !runs.empty() && !is_of_program(runs.front()))
    continued_ = description_id(runs.front()->header);
  for (const Run* run : runs) {
    const std::optional<Configuration> config = in_space(run->best()->config, space);
    const Winner winner{config.value_or(run->best()->config),
                        run == runs.front() && same_machine(run->header, now), config.has_value()};
    if (std::ranges::count(winners_, winner.config, &Winner::config) == 0) winners_.push_back(winner);
  }
  if (options.reuse == Reuse::always && winners_.empty()) {
    throw InputError("{} is not the problem that was recorded: {}", case_label(now),
                     why_another_problem(options.earlier.back().header, now));
  }
  replace_search_ = options.reuse == Reuse::always || (options.reuse != Reuse::never && !winners_.empty() &&
                                                       winners_.front().own && winners_.front().fits);
  // tune bench has chosen its clock already.
  if (replace_search_ && options.reuse != Reuse::always && !clock_) clock_ = runs.front()->clock();
}

void EarlierWinners::enter(Specification& specification, RunFile& file,
                           std::vector<std::string>& notes) const {
  if (asked_for_ && winners_.empty())
    notes.emplace_back("--winners has none for this problem and way of timing");
  for (const Winner& winner : winners_) {
    if (winner.fits) {
      specification.pinned.push_back(winner.config);
      if (replace_search_ && winners_.front().own && !winner.own)
        specification.excluded.insert(winner.config);
    } else if (winner.own && !replace_search_) {
      notes.push_back("this machine's earlier winner is outside today's space: " + to_string(winner.config));
    } else if (file.run().trials.find(winner.config) == nullptr) {
      Trial trial;
      trial.config = winner.config;
      trial.status = Status::invalid;
      trial.reason = "it is outside the space that this plugin has on this machine; see tune list";
      file.append(trial);
    }
  }
}

}  // namespace tune
