// What each machine's winner costs on the others.
#include "results/compare/portability.hpp"

#include <algorithm>
#include <ranges>

#include "results/compare/recorded_values.hpp"
#include "results/records/backends.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

using Costs = std::map<Configuration, Cost>;
constexpr std::size_t max_runs_read = 4;

// Those that a machine's costs come from, newest first.
Entries recent_runs(const Entries& series) {
  Entries recent;
  for (const Entry* entry : series | std::views::reverse | std::views::take(max_runs_read)) {
    if (entry->run.header.plugin_hash != series.back()->run.header.plugin_hash) break;
    recent.push_back(entry);
    if (entry->run.header.kind != RunKind::bench) break;
  }
  return recent;
}

Costs costs_on(const Entries& recent, ClockKind clock, const ReadWhole& read) {
  const Trial winner = on_clock(*recent.front()->run.leader(), clock);
  Costs costs;
  for (const Entry* entry : recent) {
    const Run run = on_clock(read(*entry), clock);
    // Times from one run share its conditions.
    const Trial* own = find_recorded(run.trials, winner.config);
    const double unit_ms =
        (own != nullptr && own->verified == Verified::final ? *own : winner).time_ms.value_or(1);
    for (const Trial& trial : run.trials.all()) {
      Cost cost{.status = trial.status, .screened = trial.verified == Verified::screened};
      if (trial.status == Status::ok) cost.ratio = trial.time_ms.value_or(0) / unit_ms;
      costs.try_emplace(trial.config, cost);
    }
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

bool has_gpu_winner(const Entry* entry) {
  const Trial* winner = entry->run.leader();
  return winner != nullptr && backend_traits(winner->config.backend).has_device;
}

}  // namespace

std::optional<double> CostRow::worst() const {
  if (costs.empty() ||
      !std::ranges::all_of(costs, [](const Cost& cost) { return cost.status == Status::ok; }))
    return std::nullopt;
  return std::ranges::max(costs, {}, &Cost::ratio).ratio;
}

std::vector<Entries> cost_groups(const Entries& entries) {
  std::vector<Entries> groups;
  for (const Entries& runs : by_case(entries)) {
    const bool needs_gpu = std::ranges::any_of(newest_runs(runs), has_gpu_winner);
    Entries able;
    Entries unable;
    for (const Entry* entry : runs) (needs_gpu && !entry->run.header.gpu ? unable : able).push_back(entry);
    if (!able.empty()) groups.push_back(able);
    if (!unable.empty()) groups.push_back(unable);
  }
  return groups;
}

Portability portability_of(const Entries& runs, const ReadWhole& read) {
  Portability result;
  std::vector<Entries> sources;
  for (const Entries& series : by_series(runs)) {
    if (series.back()->run.leader() == nullptr) continue;
    result.machines.push_back(series.back());
    sources.push_back(recent_runs(series));
    for (const Entry* entry : sources.back()) result.clock.add(entry->run);
  }
  std::vector<Costs> measured;
  measured.reserve(sources.size());
  for (const Entries& recent : sources) measured.push_back(costs_on(recent, result.clock.kind(), read));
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
