// Measures energy and mean power over a loop of launches.
#pragma once

#include <functional>
#include <optional>

namespace tune {

struct EnergyUse {
  double joules_per_launch = 0;
  double watts = 0;
};

// `burst(n)` runs n launches and waits for them. `counter_j` reads a cumulative counter that moves in
// steps; it is called from another thread. Null if the counter does not move.
std::optional<EnergyUse> measure_energy(const std::function<void(std::size_t)>& burst,
                                        const std::function<std::optional<double>()>& counter_j);

}  // namespace tune
