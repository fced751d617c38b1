// The generated model, and the photos that training aims at.
#pragma once

#include <vector>

#include "plugins/splat/scene.hpp"

namespace splat {

// Fills the view of a camera at the origin that looks along z. `aspect` is its height over its width.
std::vector<float> generate_model(const Model& shape, double aspect, std::uint64_t seed);

// Coloured waves, which shift from view to view.
std::vector<std::uint8_t> generate_photos(const std::vector<Camera>& cameras);

}  // namespace splat
