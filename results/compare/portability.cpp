// What each machine's winner costs on the others.
#include "results/compare/portability.hpp"

#include <algorithm>
#include <ranges>

#include "results/compare/recorded_values.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

using Costs = std::map<Configuration, Cost>;
constexpr std::size_t max_runs_read = 4;

Costs costs_on(const Entries& series, const ReadWhole& read) {
  const Run& newest = series.back()->run;
  const Trial& winner = *newest.leader();
  Costs costs;
  for (const Entry* entry : series | std::views::reverse | std::views::take(max_runs_read)) {
    if (entry->run.header.plugin_hash != newest.header.plugin_hash) break;
    const Run run = read(*entry);
    // Times from one run share its conditions.
    const Trial* own = find_recorded(run.trials, winner.config);
    const double unit_ms =
        (own != nullptr && own->verified == Verified::final ? *own : winner).time_ms.value_or(1);
    for (const Trial& trial : run.trials.all())
      costs.try_emplace(trial.config, Cost{trial.status, trial.time_ms.value_or(0) / unit_ms,
                                           trial.verified == Verified::screened});
    if (run.header.kind != RunKind::bench) break;
  }
  return costs;
}

CostRow row_for(const Configuration& config, const std::vector<Costs>& measured) {
  CostRow row{"", config, {}};
  for (const Costs& costs : measured) {
    const auto found = costs.find(config);
    row.costs.push_back(found != costs.end() ? found->second : Cost{});
  }
  return row;
}

}  // namespace

std::optional<double> CostRow::worst() const {
  if (costs.empty() ||
      !std::ranges::all_of(costs, [](const Cost& cost) { return cost.status == Status::ok; }))
    return std::nullopt;
  return std::ranges::max(costs, {}, &Cost::ratio).ratio;
}

Portability portability_of(const Entries& runs, const ReadWhole& read) {
  Portability result;
  std::vector<Costs> measured;
  for (const Entries& series : by_series(runs)) {
    if (series.back()->run.leader() == nullptr) continue;
    result.machines.push_back(series.back());
    measured.push_back(costs_on(series, read));
  }
  for (const Entry* entry : result.machines)
    result.winners.emplace_back(row_for(entry->run.leader()->config, measured)).winner_of =
        entry->run.header.machine;
  if (measured.empty()) return result;
  for (const auto& [config, cost] : measured.front()) {
    CostRow row = row_for(config, measured);
    if (row.worst() && (!result.compromise || row.worst() < result.compromise->worst()))
      result.compromise = std::move(row);
  }
  return result;
}

}  // namespace tune
