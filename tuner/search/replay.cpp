// Runs a strategy on a recorded space.
#include "tuner/search/replay.hpp"

#include <algorithm>
#include <span>

namespace tune {
namespace {

std::vector<Configuration> configurations_of(const RecordedTrials& trials) {
  std::vector<Configuration> configs(trials.size());
  std::ranges::transform(trials, configs.begin(), &Trial::config);
  return configs;
}

}  // namespace

Replay::Replay(const RecordedTrials& trials) : space_(configurations_of(trials)) {
  for (const Trial& row : trials) {
    const std::size_t index = times_ms_.size();
    const std::optional<double> loss = search_loss(row, {});
    const std::optional<double> time_ms = loss ? row.time_ms : std::nullopt;
    losses_.push_back(loss);
    times_ms_.push_back(time_ms);
    const bool first = rows_.try_emplace(space_.find(row.config).value(), index).second;
    if (first && time_ms) optimum_ms_ = std::min(*time_ms, optimum_ms_.value_or(*time_ms));
  }
}

std::vector<std::size_t> Replay::run(const std::string& strategy, std::uint64_t seed, std::size_t trials,
                                     const std::vector<Prior>& priors, void (*after_trial)()) const {
  const auto search = make_strategy(strategy_for(strategy, space_, trials),
                                    {.space = space_, .seed = seed, .priors = priors});
  std::vector<std::size_t> order;
  while (order.size() < trials) {
    const std::vector<Point> next = search->ask(1);
    if (next.empty()) break;
    const std::size_t row = rows_.at(next.front());
    order.push_back(row);
    search->tell({.point = next.front(), .loss = losses_[row]});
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
