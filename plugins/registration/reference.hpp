// The right answers, in double precision.
#pragma once

#include <span>
#include <vector>

#include "plugins/registration/search.hpp"

namespace registration {

// The points, counted over all clouds, whose neighbours the reference finds: as many as its time allows.
std::vector<std::size_t> probed_rows(const Clouds& clouds);

// For each of those, the k least squared distances, by trying every point.
std::vector<float> reference_distances(const Clouds& clouds, int k);

// The pose after each iteration, as [cloud][iteration][element]. It is found with a k-d tree and a singular
// value decomposition, neither of which the ICP variants use.
std::vector<double> reference_poses(const Clouds& sources, const Clouds& targets, int iterations,
                                    float max_squared_distance);

struct Overlap {
  double share = 0;  // Of the source's points: those with a target within max_distance.
  double root_mean_square = 0;
};

// Of the first cloud.
Overlap overlap_at(const Clouds& sources, const Clouds& targets, std::span<const double> pose,
                   float max_squared_distance);

}  // namespace registration
