// Writes the built-in scene as the files of a COLMAP workspace.
#pragma once

#include <map>

#include "plugins/stereo/scene.hpp"

namespace stereo::test {

using Files = std::map<std::string, std::string>;  // Contents by relative path.

std::string encode_png(const GreyImage& image);
std::string encode_jpeg(const GreyImage& image);

// cameras, images and points3D, with the points sampled from the ground truth. Every view has a camera of
// its own; odd ones are SIMPLE_PINHOLE.
Files text_model(const Scene& scene);
Files binary_model(const Scene& scene);

// Images (PNG or JPEG, by their names), ground truth and patch-match.cfg, without a model.
Files images_and_pairings(const Scene& scene);

// 128 x 96, with names that have folders, spaces and accents.
const Scene& small_scene();

}  // namespace stereo::test
