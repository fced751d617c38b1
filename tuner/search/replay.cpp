// Runs a strategy on a recorded space.
#include "tuner/search/replay.hpp"

#include <algorithm>

namespace tune {
namespace {

std::vector<Configuration> configurations_of(const Table& table) {
  std::vector<Configuration> configs(table.size());
  std::ranges::transform(table, configs.begin(), &Trial::config);
  return configs;
}

}  // namespace

Replay::Replay(const Table& table) : space_(configurations_of(table)) {
  for (const Trial& row : table) {
    const bool first = rows_.try_emplace(space_.find(row.config).value(), times_ms_.size()).second;
    const std::optional<double> time_ms = times_ms_.emplace_back(search_score(row, {}));
    if (first && time_ms && !(optimum_ms_ && optimum_ms_ < time_ms)) optimum_ms_ = time_ms;
  }
}

std::vector<std::size_t> Replay::run(const std::string& strategy, std::uint64_t seed, std::size_t trials,
                                     const std::vector<Prior>& priors, void (*after_trial)()) const {
  const auto search = make_strategy(strategy_for(strategy, space_, trials), {space_, seed, priors});
  std::vector<std::size_t> order;
  while (order.size() < trials) {
    const std::vector<Point> next = search->ask(1);
    if (next.empty()) break;
    search->tell({next.front(), times_ms_[order.emplace_back(rows_.at(next.front()))]});
    after_trial();
  }
  return order;
}

double Replay::share_of_optimum(const std::vector<std::size_t>& order, std::size_t trials) const {
  double share = 0;
  for (const std::size_t row : std::span(order).first(std::min(trials, order.size()))) {
    if (const auto time_ms = times_ms_[row]) share = std::max(share, optimum_ms_.value_or(0) / *time_ms);
  }
  return share;
}

}  // namespace tune
