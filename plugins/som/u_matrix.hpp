// The U-matrix: each unit's mean distance to its neighbours' vectors. Its ridges separate the clusters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "plugins/som/grid.hpp"

namespace som {

std::vector<float> u_matrix(const Map& map, std::span<const float> codebook);

// A PNG file with row 0 at the top.
std::string u_matrix_picture(const Map& map, std::span<const float> heights);

}  // namespace som
