// Limits a row by the problem's rules, by what its plugin offers, by known failures and by the cores it
// needs.
#include "results/formats/export_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/compare/recorded_values.hpp"
#include "results/formats/export_rules.hpp"
#include "results/formats/rule_code.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"

namespace tune {
namespace {

// As threads, OMP_NUM_THREADS, thread_count or n_jobs, and unlike items_per_thread.
bool counts_threads(const std::string& name) {
  static const std::vector<std::string> words = split_list(
      "threads threadcount numthread nthread jobs workers cores cpus nproc procs processes ranks", " ");
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters == "thread" || std::ranges::any_of(words, [&](const std::string& word) {
           return letters.find(word) != std::string::npos;
         });
}

std::optional<double> size_number(const Value& value) {
  return std::holds_alternative<bool>(value) ? std::nullopt : as_number(value);
}

// A variable's value is often written in quotes. 0 for what is no number, such as "auto".
double thread_count(const Value& value) {
  return size_number(guess_value(to_string(value))).value_or(0);
}

bool lists_value(const ParameterRules& parameter, const Configuration& config) {
  // The numbers of threads on offer follow the machine's cores, which have a limit of their own.
  if (parameter.values.empty() || counts_threads(parameter.name)) return true;
  const auto own = config.parameters.find(parameter.name);
  if (own == config.parameters.end()) return !parameter.condition.empty();
  return std::ranges::any_of(parameter.values,
                             [&](const Value& value) { return recorded_alike(value, own->second); });
}

// Without rules, a search shows what was outside its space only by what it did not try.
bool declares(const SeriesEvidence& series, const Configuration& config) {
  if (series.rules) {
    const VariantRules* variant = variant_rules_of(series, config);
    return variant != nullptr &&
           std::ranges::all_of(variant->parameters, [&](const ParameterRules& parameter) {
             return lists_value(parameter, config);
           });
  }
  if (series.search == nullptr) return true;
  if (series.search->run.summary->exhausted) return series.status_of(config).has_value();
  return std::ranges::any_of(series.outcomes.all(), [&](const Trial& trial) {
    return trial.config.backend == config.backend && trial.config.variant == config.variant;
  });
}

// The limits that each keep `refused` out and all of `offered` in: one for each axis on which it lies beyond.
std::vector<ExportLimits> fences_between(const std::set<Values>& offered, const Values& refused) {
  std::vector<ExportLimits> fences;
  for (const auto& [axis, value] : refused) {
    std::map<double, Value> numbers;
    bool is_offered = false;
    for (const Values& sizes : offered) {
      const Value& own = sizes.at(axis);
      if (const std::optional<double> number = size_number(own)) numbers.emplace(*number, own);
      is_offered = is_offered || own == value;
    }
    const std::optional<double> number = size_number(value);
    if (is_offered) continue;
    if (!number || numbers.empty()) {
      fences.emplace_back().not_at.insert(Values{{axis, value}});
    } else if (*number < numbers.begin()->first) {
      fences.emplace_back().at_least[axis] = numbers.begin()->second;
    } else if (*number > numbers.rbegin()->first) {
      fences.emplace_back().at_most[axis] = numbers.rbegin()->second;
    }
  }
  return fences;
}

bool has_fence(const ExportLimits& limits, const ExportLimits& fence) {
  return std::ranges::includes(limits.at_least, fence.at_least) &&
         std::ranges::includes(limits.at_most, fence.at_most) &&
         std::ranges::includes(limits.not_at, fence.not_at);
}

class LimitFinder {
 public:
  LimitFinder(const ExportCandidate& candidate, const ScopeEvidence& evidence, const ExportSettings& settings,
              const ExportNote& note)
      : candidate_(candidate),
        config_(candidate.config),
        owner_(*candidate.owner),
        evidence_(evidence),
        settings_(settings),
        note_(note) {}

  std::optional<ExportLimits> find() && {
    for (const SeriesEvidence* member : evidence_.members) {
      add_plugin_rules(*member);
      add_user_rules(*member);
      add_newest_config_file(*member);
    }
    fence_off_refusals();
    distrust_unrecorded_constraints();
    add_failures();
    if (!evidence_.scope.is_gpu) add_thread_counts();
    if (is_nowhere_ || passed_at().empty()) return std::nullopt;
    return std::move(limits_);
  }

 private:
  [[nodiscard]] RuleContext context_on(const SeriesEvidence& machine) const {
    return {.config = config_,
            .machine = machine,
            .settings = settings_,
            .leaves_capability_open = evidence_.scope == ExportScope{.is_gpu = true}};
  }

  // Every setting of the table, at each size where the configuration was seen to pass.
  [[nodiscard]] std::set<Values> passed_at() const {
    std::set<Values> places;
    for (const SeriesEvidence* member : evidence_.members) {
      if (member->status_of(config_) != Status::ok) continue;
      Values place;
      for (const ExportSetting& setting : settings_)
        place[setting.name] = lookup_setting(member->header(), setting.name);
      places.insert(std::move(place));
    }
    return places;
  }

  void keep_to_where_it_passed() {
    if (!limits_.only_at && !settings_.empty()) limits_.only_at = passed_at();
  }

  void require(const BoundRule& bound) {
    if (!required_.insert(bound.rule).second) return;
    if (bound.is_readable && rule_code(bound.rule, settings_)) {
      limits_.rules.insert(bound.rule);
      return;
    }
    note_(
        fmt::format("note: a lookup cannot evaluate \"{}\", so what it applies to is given only at the sizes "
                    "where it passed",
                    shorten(bound.rule.text, 200)));
    keep_to_where_it_passed();
    if (bound.open_names.contains(std::string(cores_name))) limits_.min_cores = owner_.header().cpu.cores;
    if (bound.open_names.contains(std::string(capability_name))) is_nowhere_ = true;
  }

  // A plugin may write a size into a rule as a number. So another run's rule is taken as general only if it
  // names a size and the configuration meets it where it won; otherwise it speaks for that run's size.
  void add_plugin_rules(const SeriesEvidence& member) {
    bool is_offered = declares(member, config_);
    for (const BoundRule& bound : plugin_rules(member, context_on(member))) {
      if (!bound.open_names.empty() && (&member == &owner_ || !is_broken_at(bound, owner_))) {
        require(bound);
      } else if (is_broken_at(bound, member)) {
        is_offered = false;
      }
    }
    (is_offered ? offered_ : refused_).insert(member.sizes);

    // The owner's rules must also hold with the limits of the row's other GPUs.
    std::vector<BoundRule> own = plugin_rules(owner_, context_on(member));
    if (owner_.rules) {
      for (const auto* texts : {&owner_.rules->file_constraints, &owner_.rules->flag_constraints})
        std::ranges::move(user_rules(owner_, *texts, context_on(member)), std::back_inserter(own));
    }
    for (const BoundRule& bound : own) {
      if (!bound.open_names.empty()) {
        require(bound);
      } else if (is_broken_at(bound, owner_)) {
        is_nowhere_ = true;
      }
    }
  }

  // A user's constraint that names a size holds at every size. One that names none only narrowed its run.
  void add_user_rules(const SeriesEvidence& member) {
    if (!member.rules) return;
    for (const auto* texts : {&member.rules->file_constraints, &member.rules->flag_constraints}) {
      for (const BoundRule& bound : user_rules(member, *texts, context_on(member))) {
        if (!bound.open_names.empty()) {
          require(bound);
          if (same_machine(member.header(), owner_.header())) note_if_it_forbids_the_winner(bound);
        } else if (is_broken_at(bound, member)) {
          exclude(member.sizes);
        }
      }
    }
  }

  void add_newest_config_file(const SeriesEvidence& member) {
    const SeriesEvidence* newest = evidence_.newest_description;
    if (newest == nullptr) return;
    for (const BoundRule& bound : user_rules(*newest, newest->rules->file_constraints, context_on(member))) {
      if (&member == &owner_) note_if_it_forbids_the_winner(bound);
      if (!bound.open_names.empty()) {
        require(bound);
      } else if (is_broken_at(bound, member)) {
        is_nowhere_ = true;
      }
    }
  }

  void note_if_it_forbids_the_winner(const BoundRule& bound) const {
    if (candidate_.is_default || !is_broken_at(bound, owner_)) return;
    note_(fmt::format("note: the winner of {} is not given at its own size: another run's \"{}\" forbids it",
                      owner_.newest->path.string(), shorten(bound.rule.text, 200)));
  }

  void exclude(const Values& sizes) {
    if (sizes.empty()) is_nowhere_ = true;
    limits_.not_at.insert(sizes);
  }

  // Where between two sizes a plugin stops offering a configuration is not known, so it is given no farther
  // than it was offered. A size that lies beyond on fewer axes tells more exactly which axis matters.
  void fence_off_refusals() {
    std::erase_if(offered_, [&](const Values& sizes) { return refused_.contains(sizes); });
    if (offered_.empty()) is_nowhere_ = true;
    std::vector<std::vector<ExportLimits>> choices;
    for (const Values& sizes : refused_) {
      choices.push_back(fences_between(offered_, sizes));
      if (!choices.back().empty()) continue;
      keep_to_where_it_passed();
      exclude(sizes);
    }
    std::ranges::stable_sort(choices, {}, [](const auto& fences) { return fences.size(); });
    for (std::vector<ExportLimits>& fences : choices) {
      if (std::ranges::any_of(fences, [&](const ExportLimits& fence) { return has_fence(limits_, fence); }))
        continue;
      for (ExportLimits& fence : fences) {
        limits_.at_least.merge(fence.at_least);
        limits_.at_most.merge(fence.at_most);
        limits_.not_at.merge(fence.not_at);
      }
    }
  }

  // A config file's space changes with the size only through constraints, which release 0.1 did not record.
  void distrust_unrecorded_constraints() {
    // A later bench records those of the config file, and cannot know those of the search's flags.
    const bool are_recorded =
        owner_.search != nullptr ? owner_.search->run.summary->rules.has_value() : owner_.rules.has_value();
    if (are_recorded || !is_described(owner_.header())) return;
    const bool space_changes = std::ranges::any_of(evidence_.members, [&](const SeriesEvidence* member) {
      if (member->search == nullptr || owner_.search == nullptr || member->sizes == owner_.sizes)
        return false;
      return member->search->run.summary->space_size != owner_.search->run.summary->space_size;
    });
    if (space_changes || !refused_.empty()) keep_to_where_it_passed();
  }

  void add_failures() {
    const bool is_a_default = std::ranges::any_of(
        evidence_.members, [&](const SeriesEvidence* member) { return member->default_config == config_; });
    for (const SeriesEvidence* witness : evidence_.witnesses) {
      if (witness->saw_fail(config_) || (is_a_default && witness->default_failed)) exclude(witness->sizes);
    }
  }

  // A count above the cores that it won on needs only those.
  void require_cores(const Value& threads) {
    const double count = thread_count(threads);
    const double cores = owner_.header().cpu.cores;
    const double needed = cores > 0 ? std::min(count, cores) : std::min(count, 1e6);
    if (needed >= 2) limits_.min_cores = std::max(limits_.min_cores, static_cast<int>(needed));
  }

  void add_thread_counts() {
    for (const auto& [name, value] : config_.parameters) {
      if (counts_threads(name)) require_cores(value);
    }
    if (candidate_.is_default) return;
    for (const auto& [name, value] : owner_.header().problem) {
      if (!counts_threads(name) || thread_count(value) < 2) continue;
      if (owner_.sizes.contains(name) && size_number(value)) {
        limits_.at_least[name] = value;
      } else {
        require_cores(value);
      }
    }
  }

  const ExportCandidate& candidate_;
  const Configuration& config_;
  const SeriesEvidence& owner_;
  const ScopeEvidence& evidence_;
  const ExportSettings& settings_;
  const ExportNote& note_;

  ExportLimits limits_;
  bool is_nowhere_ = false;
  std::set<ExportRule> required_;
  // The tuned sizes at which the plugin has the configuration in its space, and those at which it has not.
  std::set<Values> offered_;
  std::set<Values> refused_;
};

}  // namespace

std::optional<ExportLimits> export_limits(const ExportCandidate& candidate, const ScopeEvidence& evidence,
                                          const ExportSettings& settings, const ExportNote& note) {
  return LimitFinder(candidate, evidence, settings, note).find();
}

}  // namespace tune
