// Tells a pose near which there is a much better one, and finds that one.
#pragma once

#include <optional>

#include "plugins/registration/sample.hpp"

namespace registration {

struct Refinement {
  std::vector<double> pose;
  double shift = 0;  // The root mean square distance by which it moves the source's points.
};

// Of the first cloud. Null unless ICP, going on from `pose` with ever nearer matches, reaches a pose at which
// far more points coincide.
std::optional<Refinement> find_better_pose(const Clouds& sources, const Clouds& targets,
                                           std::span<const double> pose, double max_distance);

}  // namespace registration
