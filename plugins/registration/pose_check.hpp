// Judges the poses of ICP, iteration by iteration.
#pragma once

#include <span>

#include "plugins/registration/search.hpp"

namespace registration {

struct CloudPairs {
  Clouds sources;
  Clouds targets;
  float max_squared_distance = 0;
};

struct PoseErrors {
  // How far the last pose and the reference's put the points apart, as a share of the cloud's radius, both as
  // root mean squares. Where points tie, a sound pose may be far from the reference's.
  double from_reference = 0;
  double limit_used = 0;
};

// `path` and `poses` are the workload's outputs, and `reference` is from reference_poses. Returns the largest
// errors of any cloud, or throws tune::Wrong.
PoseErrors check_poses(const CloudPairs& pairs, std::span<const double> path, std::span<const double> poses,
                       std::span<const double> reference);

}  // namespace registration
