// Finds parts of a depth map that matching cannot have made, by looking at the map alone.
#pragma once

#include <vector>

#include "plugins/stereo/finding.hpp"

namespace stereo {

// No row, column or block may be mostly noise, or mostly one value.
std::vector<Finding> test_smoothness(const MapView& map);

}  // namespace stereo
