// Finds the winner.
#include "tuner/engine/finals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "results/records/measurement.hpp"
#include "results/records/standings.hpp"
#include "results/stats/statistics.hpp"
#include "tuner/engine/final_checks.hpp"
#include "tuner/engine/final_timing.hpp"

namespace tune {
namespace {

// Without a budget, slow launches must still not make the finals endless.
constexpr double longest_finals_s = 20;
// What is left over absorbs the error of the plan's estimates.
constexpr double planned_share = 0.85;
constexpr double unspent_share = 0.03;  // Of the budget: extra checks must not make a run overrun.

std::vector<Configuration> ties_of(const std::vector<const Trial*>& order, const Goal& goal) {
  std::vector<const Trial*> rivals;
  std::vector<Samples> samples;
  // Time decides between equal peaks.
  const std::string decisive = goal.objective == Objective::memory ? "time" : measure_of(goal).name;
  for (const Trial* timed : order) {
    if (goal.objective == Objective::memory && timed->peak_bytes != order.front()->peak_bytes) continue;
    rivals.push_back(timed);
    samples.push_back(measurement_of(*timed, decisive).value_or(Measurement{}).samples);
  }
  const std::vector<bool> tied = ties_with(samples, 0);
  std::vector<Configuration> ties;
  for (std::size_t i = 1; i < rivals.size(); ++i) {
    if (tied[i]) ties.push_back(rivals[i]->config);
  }
  return ties;
}

class Finals {
 public:
  Finals(Session& session, const Configuration& default_config, bool sanitize)
      : session_(session), default_config_(default_config), sanitize_(sanitize), checks_(session) {}

  // False if every contender fell at the last hurdle, so that others must be promoted.
  bool attempt(Summary& summary) {
    const FinalPlan plan = check_until_all_pass();
    if (plan.finalists.empty()) return true;
    std::vector<Trial> timed = time_finalists(session_, plan, checks_.passed());
    std::vector<const Trial*> order = rank(timed);
    const auto is_contender = [&](const Trial* one) {
      return std::ranges::find(plan.finalists, one->config, &Finalist::config)->contender;
    };
    while (std::ranges::any_of(order, is_contender) && !confirm(order.front()->config))
      order.erase(order.begin());
    for (const Trial& one : timed) {
      if (checks_.passed().contains(one.config)) session_.record(one);
    }
    if (std::ranges::none_of(order, is_contender)) return false;
    const Configuration& best = order.front()->config;
    summary.best = best;
    summary.ties = ties_of(order, session_.goal());
    summary.sanitized = sanitize_ && best.backend == "cuda";
    if (sanitize_ && !summary.sanitized)
      summary.notes.emplace_back("--sanitize did nothing: the winner runs on the CPU");
    if (const int launches = checks_.launches_of(best); launches < full_checked_launches) {
      summary.notes.push_back(fmt::format("the budget allowed {} of the winner's {} final checked launches",
                                          launches, full_checked_launches));
    }
    return true;
  }

 private:
  FinalPlan check_until_all_pass() {
    while (true) {
      const double seconds =
          std::isinf(session_.budget_s()) ? longest_finals_s : planned_share * session_.remaining_s();
      FinalPlan plan = plan_finals(session_, default_config_, seconds, checks_.passed());
      if (checks_.check(plan.finalists)) return plan;
    }
  }

  [[nodiscard]] std::vector<const Trial*> rank(const std::vector<Trial>& timed) const {
    Trials trials;
    for (const Trial& one : timed) trials.record(one);
    std::vector<const Trial*> order;
    for (const Trial* trial : ranked(trials, session_.goal())) {
      if (session_.may_win(trial->config))
        order.push_back(&timed[static_cast<std::size_t>(trial - trials.all().data())]);
    }
    return order;
  }

  bool confirm(const Configuration& config) {
    const double spare_s = std::isinf(session_.budget_s())
                               ? 0
                               : planned_share * session_.remaining_s() - unspent_share * session_.budget_s();
    return checks_.confirm(config, spare_s) &&
           (!sanitize_ || config.backend != "cuda" || checks_.sanitize(config));
  }

  Session& session_;
  const Configuration& default_config_;
  bool sanitize_;
  FinalChecks checks_;
};

}  // namespace

void run_finals(Session& session, const Configuration& default_config, bool sanitize, Summary& summary) {
  Finals finals(session, default_config, sanitize);
  while (!finals.attempt(summary)) {
  }
}

}  // namespace tune
