// Finds the lasting changes of level in a series of runs.
#pragma once

#include "results/records/records.hpp"

namespace tune {

struct Step {
  std::size_t index = 0;  // The first run at the new level.
  double ratio = 1;       // The new level over the old.
};

// `trials` are ok, oldest first. A step is larger than `threshold` and than the series' own noise. A single
// odd run is none, unless it is the last.
std::vector<Step> find_steps(const std::vector<const Trial*>& trials, double threshold);

}  // namespace tune
