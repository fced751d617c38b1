// Places the cameras.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "plugins/splat/scene.hpp"

namespace splat {

using Coordinates = std::array<double, 3>;

// What is not given is chosen to frame the model.
struct Viewpoint {
  std::optional<Coordinates> position;
  std::optional<Coordinates> target;
  Coordinates up{0, -1, 0};
  Camera intrinsics;  // Its size and focal length. A `near` of 0 is chosen too.
};

// The first is at the viewpoint, and the others on a small circle round it. Throws tune::BadInput.
std::vector<Camera> place_cameras(const Viewpoint& viewpoint, const Model& model, int views);

}  // namespace splat
