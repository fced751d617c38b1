// Finds the winner.
#include "tuner/engine/finals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/records/measurement.hpp"
#include "results/records/standings.hpp"
#include "results/stats/statistics.hpp"
#include "tuner/engine/final_checks.hpp"
#include "tuner/engine/final_timing.hpp"
#include "tuner/engine/sanitizing.hpp"

namespace tune {
namespace {

// Without a budget, slow launches must still not make the finals endless.
constexpr double longest_finals_s = 20;
// What is left over absorbs the error of the plan's estimates.
constexpr double planned_share = 0.85;
constexpr double unspent_share = 0.03;  // Of the budget: extra checks must not make a run overrun.

// If most of a large space shares a fault that shows only in the finals, promoting one configuration after
// another could take hours. That ends after this overrun, or as long again as the budget, or so many
// findings.
constexpr double least_overtime_s = 60;
constexpr int most_sanitizer_findings = 32;

void name_equals(const std::vector<const Trial*>& order, const Goal& goal, Summary& summary) {
  std::vector<const Trial*> rivals;
  std::vector<Samples> samples;
  // Time decides between equal peaks.
  const bool ties_on_peak = measure_of(goal).name == "memory";
  const Measure decisive = measure_of(ties_on_peak ? Goal{} : goal);
  for (const Trial* timed : order) {
    if (ties_on_peak && timed->peak_bytes != order.front()->peak_bytes) continue;
    rivals.push_back(timed);
    samples.push_back(measurement_of(*timed, decisive.name).value_or(Measurement{}).samples);
  }
  const std::vector<Standing> standings = standings_against(samples, 0, decisive);
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    if (standings[i] == Standing::tied) summary.ties.push_back(rivals[i]->config);
    if (standings[i] == Standing::unresolved) summary.unresolved.push_back(rivals[i]->config);
  }
}

class Finals {
 public:
  Finals(RunContext& context, ValueChecks& values, const Configuration& default_config)
      : context_(context),
        values_(values),
        default_config_(default_config),
        checks_(context, values),
        sanitizing_(context) {}

  // False if every contender fell at the last hurdle, so that others must be promoted.
  bool attempt(Summary& summary) {
    const FinalPlan plan = check_until_all_pass(summary);
    if (plan.finalists.empty()) return true;
    std::vector<Trial> timed = time_finalists(context_, values_, plan, checks_.passed());
    std::vector<const Trial*> order = rank(timed);
    const auto is_contender = [&](const Trial* one) {
      return std::ranges::find(plan.finalists, one->config, &Finalist::config)->contender;
    };
    while (std::ranges::any_of(order, is_contender)) {
      if (confirm(*order.front(), plan)) break;
      order.erase(order.begin());
    }
    for (const Trial& one : timed) {
      if (context_.stands(one.config)) context_.record(one);
    }
    std::erase_if(order, [&](const Trial* one) { return !context_.stands(one->config); });
    if (std::ranges::none_of(order, is_contender) || context_.retry_unfairly_stopped()) return false;
    const Configuration& best = order.front()->config;
    summary.best = best;
    name_equals(order, context_.goal(), summary);
    summary.checked_launches = checks_.launches_of(best);
    summary.promises = checks_.promises(*order.front());
    sanitizing_.describe(best, summary);
    return true;
  }

 private:
  void fall_back_if_overdue(Summary& summary) {
    const Budget& budget = context_.budget();
    const bool is_overdue = -budget.remaining_s() > std::max(least_overtime_s, budget.limit_s());
    if (!has_rejected_ || (!is_overdue && sanitizer_findings_ < most_sanitizer_findings)) return;
    std::size_t dropped = 0;
    for (const Trial* trial : context_.candidates()) {
      const bool is_pinned = std::ranges::count(context_.specification().pinned, trial->config) > 0;
      if (trial->config == default_config_ || is_pinned) continue;
      context_.exclude(trial->config);
      ++dropped;
    }
    if (dropped == 0) return;
    summary.exhausted = false;
    summary.notes.push_back(
        fmt::format("one finalist after another was rejected, so {} did not get the final checks, and only "
                    "the default could win",
                    counted(dropped, "more configuration")));
  }

  FinalPlan check_until_all_pass(Summary& summary) {
    while (true) {
      fall_back_if_overdue(summary);
      context_.retry_unfairly_stopped();
      const Budget& budget = context_.budget();
      const double seconds = budget.is_limited() ? planned_share * budget.remaining_s() : longest_finals_s;
      FinalPlan plan = plan_finals(context_, default_config_, seconds, checks_.passed());
      if (checks_.check(plan.finalists)) return plan;
      if (context_.check_is_broken()) return {};
      has_rejected_ = true;
    }
  }

  [[nodiscard]] std::vector<const Trial*> rank(const std::vector<Trial>& timed) const {
    Trials trials;
    for (const Trial& one : timed) trials.record(one);
    std::vector<const Trial*> order;
    for (const Trial* trial : ranked(trials, context_.goal())) {
      if (context_.may_win(trial->config))
        order.push_back(&timed[static_cast<std::size_t>(trial - trials.all().data())]);
    }
    return order;
  }

  // The series keeps the time that was planned for it, also if others have failed theirs before.
  bool confirm(const Trial& timed, const FinalPlan& plan) {
    const Budget& budget = context_.budget();
    double seconds = plan.confirm_s;
    if (budget.is_limited())
      seconds = std::max(seconds, planned_share * budget.remaining_s() - unspent_share * budget.limit_s());
    seconds = std::max(seconds, owed_series_s(context_, timed));
    if (context_.stands(timed.config) && checks_.confirm(timed, seconds)) {
      if (sanitizing_.passes(timed.config)) return true;
      ++sanitizer_findings_;
    }
    has_rejected_ = true;
    return false;
  }

  RunContext& context_;
  ValueChecks& values_;
  const Configuration& default_config_;
  FinalChecks checks_;
  Sanitizing sanitizing_;
  bool has_rejected_ = false;
  int sanitizer_findings_ = 0;
};

}  // namespace

void run_finals(RunContext& context, ValueChecks& values, const Configuration& default_config,
                Summary& summary) {
  Finals finals(context, values, default_config);
  bool is_decided = false;
  while (!is_decided) is_decided = finals.attempt(summary);
}

}  // namespace tune
