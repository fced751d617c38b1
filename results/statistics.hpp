// Estimates, intervals and ties from samples that are grouped by worker process.
#pragma once

#include <vector>

#include "results/records.hpp"

namespace tune {

// `values` must not be empty.
double median(std::vector<double> values);

struct Estimate {
  double value = 0;
  std::optional<Interval> interval;  // 95%; null from a single process.
};

// The geometric mean of each process's median. Samples within a process share its clocks and its memory
// layout, so the interval is Student's over processes, not over samples.
Estimate estimate(const Samples& samples);

// Differences below this share are ties however certain they are.
inline constexpr double negligible_difference = 0.01;

// For each of `rivals`, whether it cannot be told apart from rivals[best]. Process i of every rival must
// come from the same round of measurement. The chance that equal rivals are told apart anywhere in the
// list is about 1%.
std::vector<bool> ties_with(const std::vector<Samples>& rivals, std::size_t best);

}  // namespace tune
