// Writes the built-in scene as the files of a COLMAP workspace.
#pragma once

#include <map>

#include "plugins/stereo/scene.hpp"

namespace stereo::test {

using Files = std::map<std::string, std::string>;  // Contents by relative path.

// cameras, images and points3D, with the points sampled from the ground truth. Every view has a camera of
// its own; odd ones are SIMPLE_PINHOLE.
Files text_model(const Scene& scene, bool with_poses = true);
Files binary_model(const Scene& scene, bool with_poses = true);

// Adds rigs and frames that give the scene's poses, and takes the poses out of the images. The views are
// dealt at random to rigs, whose cameras and other sensors stand anywhere.
Files rig_model(const Scene& scene, bool binary, std::uint64_t seed);

// Images (PNG or JPEG, by their names), ground truth and patch-match.cfg, without a model.
Files images_and_pairings(const Scene& scene);

// 128 x 96, with names that have folders, spaces and accents.
const Scene& small_scene();

}  // namespace stereo::test
