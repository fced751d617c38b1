// Orders a run's trials by its goal.
#pragma once

#include "results/records/measurement.hpp"

namespace tune {

// The goal's measurement, negated if more is better. Null if the trial failed.
std::optional<double> objective_score(const Trial& trial, const Goal& goal);
// The same, but null also if it misses a requirement or the power floor.
std::optional<double> score(const Trial& trial, const Goal& goal);

// Trials that have a score, best first; time decides between equal scores.
std::vector<const Trial*> ranked(const Trials& trials, const Goal& goal);

// Whether the goal's measurement has no noise in this trial, so that time decides only between equal values.
bool has_exact_objective(const Trial& trial, const Goal& goal);

// The best trial of a backend, preferring a final one; null if none passed.
const Trial* best_of_backend(const Run& run, const std::string& backend);

struct CeilingShare {
  double share = 0;
  std::string ceiling;  // "bandwidth", or a unit of arithmetic such as "fp32".
};

// The larger of the trial's shares of its backend's FLOP/s and bytes/s; null if the plugin does not state its
// work or the ceilings are unknown.
std::optional<CeilingShare> nearest_ceiling(const Run& run, const Trial& trial);
std::optional<double> share_of_ceiling(const Run& run, const Trial& trial);

// How far its peak may differ between launches. The harness's own count is exact; a program's resident size
// is not.
double peak_noise_bytes(const Trial& trial);

// Correct trials, fastest first, each needing at least 5% less memory than the one before. Empty if time
// and memory do not trade.
std::vector<const Trial*> time_memory_front(const Run& run);

}  // namespace tune
