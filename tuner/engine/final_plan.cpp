// Chooses the finalists, and how thoroughly the budget lets them be checked and timed.
#include "tuner/engine/final_plan.hpp"

#include <algorithm>
#include <set>

#include "results/records/standings.hpp"

namespace tune {
namespace {

struct Effort {
  std::size_t contenders;
  int rounds;
  double checking_s;  // For one finalist.
  double sampling_s;  // For one finalist in one round.
};

// A bench's whole purpose is a narrow interval.
constexpr Effort bench_effort{32, 16, 60, 0.1};
// Samples shrink first, then the field. An interval needs two rounds.
constexpr std::array<Effort, 9> efforts{{{32, 6, 60, 0.1},
                                         {32, 5, 6, 0.03},
                                         {32, 4, 2, 0.01},
                                         {24, 3, 1, 0.005},
                                         {8, 4, 4, 0.01},
                                         {4, 3, 4, 0.01},
                                         {3, 3, 1, 0.005},
                                         {2, 2, 0.5, 0.002},
                                         {1, 2, 0.3, 0}}};

constexpr double screening_margin = 1.25;  // A brief screening can be off by this much.
constexpr std::size_t least_contenders = 3;
constexpr int max_samples = 30;
constexpr double long_launch_s = 0.05;  // From here on, what a warm-up would absorb is lost in the launch.
constexpr double energy_loop_s = 0.75;
constexpr double first_check_s = 0.03;  // A fresh worker checks in full, and tests the check.

bool contends(const Trial& trial, const Trial& leader, const Goal& goal) {
  if (goal.objective == Objective::memory) {
    return trial.peak_bytes == leader.peak_bytes &&
           trial.time_ms <= screening_margin * leader.time_ms.value_or(0);
  }
  return score(trial, goal) <= screening_margin * score(leader, goal).value_or(0);
}

std::vector<std::pair<const Trial*, bool>> choose(const Session& session,
                                                  const std::vector<const Trial*>& order,
                                                  const Trial* default_trial, std::size_t most) {
  std::vector<std::pair<const Trial*, bool>> chosen;
  std::set<std::string> backends;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const Trial* trial = order[rank];
    const bool contender =
        rank < most && (rank < least_contenders || contends(*trial, *order.front(), session.goal()));
    const bool first_of_backend = backends.insert(trial->config.backend).second;
    // A backend that is far behind is not worth the last of a budget.
    if (contender || (first_of_backend && most > 2)) chosen.emplace_back(trial, contender);
  }
  std::vector<const Trial*> yardsticks{default_trial};
  for (const Configuration& config : session.pinned()) yardsticks.push_back(session.trials().find(config));
  for (const Trial* trial : yardsticks) {
    const auto is_it = [&](const auto& one) { return one.first == trial; };
    if (!order.empty() && trial != nullptr && trial->status == Status::ok &&
        std::ranges::none_of(chosen, is_it))
      chosen.emplace_back(trial, false);
  }
  return chosen;
}

FinalPlan plan_with(const Session& session, const std::vector<std::pair<const Trial*, bool>>& chosen,
                    const Effort& effort, const std::map<Configuration, Trial>& checked) {
  const WorkerPool& pool = session.pool();
  const int other_problems = pool.declaration().generated ? 2 : 0;
  FinalPlan plan;
  plan.rounds = effort.rounds;
  std::set<Configuration> timing_workers;
  std::set<Configuration> checking_workers;
  double checking_s = checked.empty() ? other_problems * (pool.reference_cost_s() + pool.open_cost_s()) : 0;
  for (const auto& [trial, contender] : chosen) {
    const double launch_s = session.launch_cost_s(*trial);
    const double timed_s = std::min(launch_s, trial->time_ms.value_or(0) / 1000 + 0.001);
    const double worker_s = pool.worker_cost_s(trial->config.backend) + first_check_s;
    const Finalist finalist{
        trial->config, contender, launches_in(effort.checking_s, launch_s, full_checked_launches),
        launches_in(effort.sampling_s, timed_s, max_samples), timed_s < long_launch_s ? 2 : 0};
    const Configuration key = pool.worker_key(trial->config);
    plan.round_s += (timing_workers.insert(key).second ? worker_s : 0) +
                    std::max(launch_s, 2 * (launch_s - timed_s)) +
                    (finalist.samples + finalist.warm_ups - 1) * timed_s +
                    (session.goal().needs_energy() ? energy_loop_s + 2 * launch_s : 0);
    if (!checked.contains(trial->config)) {
      checking_s += (checking_workers.insert(key).second ? (1 + other_problems) * worker_s : 0) +
                    (finalist.checked_launches + other_problems) * launch_s;
    }
    if (plan.finalists.empty()) plan.confirm_s = chosen.size() > 1 ? worker_s + 2 * launch_s : 0;
    plan.finalists.push_back(finalist);
  }
  plan.total_s = checking_s + plan.rounds * plan.round_s + plan.confirm_s;
  return plan;
}

}  // namespace

int launches_in(double seconds, double launch_s, int most) {
  return static_cast<int>(std::clamp(seconds / std::max(launch_s, 1e-6), 1.0, static_cast<double>(most)));
}

FinalPlan plan_finals(const Session& session, const Configuration& default_config, double seconds,
                      const std::map<Configuration, Trial>& checked) {
  const std::vector<const Trial*> order = session.candidates();
  FinalPlan plan;
  const auto fits = [&](const Effort& effort) {
    plan =
        plan_with(session, choose(session, order, session.trials().find(default_config), effort.contenders),
                  effort, checked);
    return plan.total_s <= seconds;
  };
  if (session.header().kind == RunKind::bench && fits(bench_effort)) return plan;
  for (const Effort& effort : efforts) {
    if (fits(effort)) break;
  }
  return plan;
}

}  // namespace tune
