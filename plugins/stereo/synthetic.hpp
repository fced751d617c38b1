// The built-in scene: textured, slanted surfaces that hide one another, seen by five rotated cameras.
#pragma once

#include "plugins/stereo/scene.hpp"

namespace stereo {

// The seed picks the textures. Every view is a task with exact ground truth and the other four as sources.
Scene render_scene(int width, int height, std::uint64_t seed);

}  // namespace stereo
