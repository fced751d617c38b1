// Judges neighbours and edge features. Both functions throw tune::Wrong.
#pragma once

#include <span>

#include "plugins/registration/search.hpp"

namespace registration {

// Distances are compared, never indices, so that any of equally near points will do. Returns the largest
// share of its tolerance that a neighbour uses.
double check_neighbours(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                        std::span<const float> reference);

void check_edges(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                 std::span<const float> edges);

}  // namespace registration
