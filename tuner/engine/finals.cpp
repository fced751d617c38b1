// Finds the winner.
#include "tuner/engine/finals.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  Finals(RunContext& context, const Space& space, const Configuration& default_config)
      : context_(context),
        default_config_(default_config),
        checks_(context, space.configuration(space.default_point())),
        sanitizing_(context) {}

  // False if every contender fell at the last hurdle, so that others must be promoted.
  bool attempt(Summary& summary) {
    const FinalPlan plan = check_until_all_pass();
    if (plan.finalists.empty()) return true;
    std::vector<Trial> timed = time_finalists(context_, plan, checks_.passed());
    std::vector<const Trial*> order = rank(timed);
    const auto is_contender = [&](const Trial* one) {
      return std::ranges::find(plan.finalists, one->config, &Finalist::config)->contender;
    };
    while (std::ranges::any_of(order, is_contender)) {
      if (confirm(order.front()->config)) break;
      order.erase(order.begin());
    }
    for (const Trial& one : timed) {
      if (context_.trials().find(one.config)->status == Status::ok) context_.record(one);
    }
    if (std::ranges::none_of(order, is_contender) || context_.retry_unfairly_stopped()) return false;
    const Configuration& best = order.front()->config;
    summary.best = best;
    name_equals(order, context_.goal(), summary);
    sanitizing_.describe(best, summary);
    if (const int launches = checks_.launches_of(best); launches < full_checked_launches) {
      summary.notes.push_back(fmt::format("the budget allowed {} of the winner's {} final checked launches",
                                          launches, full_checked_launches));
    }
    return true;
  }

 private:
  FinalPlan check_until_all_pass() {
    while (true) {
      context_.retry_unfairly_stopped();
      const Budget& budget = context_.budget();
      const double seconds = budget.is_limited() ? planned_share * budget.remaining_s() : longest_finals_s;
      FinalPlan plan = plan_finals(context_, default_config_, seconds, checks_.passed());
      if (checks_.check(plan.finalists)) return plan;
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

  bool confirm(const Configuration& config) {
    const Budget& budget = context_.budget();
    double spare_s = 0;
    if (budget.is_limited())
      spare_s = planned_share * budget.remaining_s() - unspent_share * budget.limit_s();
    return checks_.confirm(config, spare_s) && sanitizing_.passes(config);
  }

  RunContext& context_;
  const Configuration& default_config_;
  FinalChecks checks_;
  Sanitizing sanitizing_;
};

}  // namespace

void run_finals(RunContext& context, const Space& space, const Configuration& default_config,
                Summary& summary) {
  Finals finals(context, space, default_config);
  bool is_decided = false;
  while (!is_decided) is_decided = finals.attempt(summary);
}

}  // namespace tune
