// Depth and normal maps as COLMAP stores them, and depth maps as pictures.
#pragma once

#include <span>

#include "plugins/stereo/files/input.hpp"
#include "plugins/stereo/scene.hpp"

namespace stereo {

// "width&height&channels&". Little-endian floats follow: rows, one channel after the other.
std::string map_heading(int width, int height, int channels);
// Throws tune::BadInput.
DepthMap decode_depth_map(const File& file);

// A PNG: near is yellow, far is dark blue, unknown is black.
std::string depth_picture(int width, std::span<const float> depths);

}  // namespace stereo
