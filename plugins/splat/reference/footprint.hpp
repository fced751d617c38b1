// What a Gaussian leaves on the picture, in double precision and by the textbook's formulas.
#pragma once

#include <array>

#include "plugins/splat/scene.hpp"

namespace splat {

// The centre, the inverse covariance's xx, xy and yy, the opacity and the colour.
constexpr int conic_at = 2;
constexpr int peak_at = 5;
constexpr int shade_at = 6;
constexpr int footprint_numbers = 9;
using Footprint = std::array<double, footprint_numbers>;

Footprint footprint_of(const Model& model, const Camera& camera, int gaussian);

struct FootprintSlopes {
  std::array<Footprint, colour_at> by_geometry{};
  // Of a channel by its coefficients, unless it is dark: held at 0.
  std::array<double, max_coefficients> harmonics{};
  std::array<bool, 3> dark{};
  bool at_kink = false;  // Rounding decides which side of a clamp it is on.
};

// By automatic differentiation of the same code.
FootprintSlopes footprint_slopes(const Model& model, const Camera& camera, int gaussian);

}  // namespace splat
