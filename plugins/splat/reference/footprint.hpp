// A Gaussian's footprint on the picture, in double precision and by the textbook's formulas.
#pragma once

#include <array>

#include "plugins/splat/scene.hpp"

namespace splat {

// A footprint holds the centre's x and y, the conic (the inverse covariance) as xx, xy and yy, the opacity
// and the colour. These are the offsets.
constexpr int footprint_conic = 2;
constexpr int footprint_opacity = 5;
constexpr int footprint_colour = 6;
constexpr int footprint_size = 9;
using Footprint = std::array<double, footprint_size>;

Footprint footprint_of(const Model& model, const Camera& camera, int gaussian);

struct FootprintJacobian {
  // The footprint's derivatives by each parameter of position, scale, rotation and opacity.
  std::array<Footprint, colour_offset> by_geometry{};
  // A channel's derivatives by its coefficients, unless that channel is clamped at 0.
  std::array<double, max_coefficients> harmonics{};
  std::array<bool, 3> channel_clamped{};
  bool at_clamp_boundary = false;  // Rounding decides which side of a clamp it is on.
};

// By automatic differentiation of the same code.
FootprintJacobian footprint_jacobian(const Model& model, const Camera& camera, int gaussian);

}  // namespace splat
