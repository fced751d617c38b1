// Judges neighbours, edge features and poses. All of these throw tune::Wrong.
#pragma once

#include <span>

#include "plugins/registration/search.hpp"

namespace registration {

// Distances are compared, never indices, so that any of equally near points will do.
void check_neighbours(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                      std::span<const float> reference);

void check_edges(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                 std::span<const float> edges);

// Returns the largest error: how far the two poses put the points apart, as a share of the cloud's radius,
// both as root mean squares.
double check_poses(const Clouds& sources, std::span<const double> poses, std::span<const double> reference);

}  // namespace registration
