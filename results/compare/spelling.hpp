// Matches configurations across releases: 0.1 recorded every value of a list such as ["auto", 1, 2] as text.
#pragma once

#include <algorithm>

#include "results/records/standings.hpp"

namespace tune {

inline bool spelled_alike(const Configuration& one, const Configuration& other) {
  const auto same = [](const auto& left, const auto& right) {
    return left.first == right.first && to_string(left.second) == to_string(right.second);
  };
  return one.backend == other.backend && one.variant == other.variant &&
         std::ranges::equal(one.parameters, other.parameters, same);
}

// The trial of a configuration that another run recorded; null if there is none.
inline const Trial* find_recorded(const Trials& trials, const Configuration& config) {
  if (const Trial* exact = trials.find(config)) return exact;
  const auto found = std::ranges::find_if(
      trials.all(), [&](const Trial& trial) { return spelled_alike(trial.config, config); });
  return found != trials.all().end() ? &*found : nullptr;
}

}  // namespace tune
