// The reprojection error, which measures geometric consistency.
//
// A pixel's point is projected into a source, moved to that source's own depth there, and projected back.
// Schönberger et al., "Pixelwise view selection for unstructured multi-view stereo", ECCV 2016.
#pragma once

#include <cmath>

#include "plugins/stereo/algorithm/level.hpp"

namespace stereo {

// How far from (x, y) it lands, in pixels, up to max_reprojection. `projected` is its homogeneous point in
// the source, and must lie within that image.
TUNE_HOST_DEVICE float reprojection_error(const Level& level, const Source& source, int x, int y,
                                          float inverse_depth, const float* projected) {
  const float inverse = 1 / projected[2];
  // NOLINTBEGIN(bugprone-incorrect-roundings): both are positive.
  const auto column = static_cast<int>(projected[0] * inverse * source.last_column + 0.5F);
  const auto row = static_cast<int>(projected[1] * inverse * source.last_row + 0.5F);
  // NOLINTEND(bugprone-incorrect-roundings)
  const int source_width = static_cast<int>(source.last_column) + 1;
  const float depth = source.depths[row * source_width + column] * inverse;
  // The moved point is `depth` times the pixel's ray plus `towards` times the source's centre.
  const float towards = 1 - depth * inverse_depth;
  const float dx = level.fx * source.centre[0] + (level.cx - static_cast<float>(x)) * source.centre[2];
  const float dy = level.fy * source.centre[1] + (level.cy - static_cast<float>(y)) * source.centre[2];
  const float error =
      std::fabs(towards) * std::sqrt(dx * dx + dy * dy) / (depth + towards * source.centre[2]);
  const bool in_range = error >= 0 && error < max_reprojection;  // False behind the camera, and for a NaN.
  return in_range ? error : max_reprojection;
}

// A Sampler whose Matcher adds the reprojection error to each view's cost.
template <class Sampler>
struct Geometric : Sampler {};

template <class Sampler>
inline constexpr bool is_geometric = false;
template <class Sampler>
inline constexpr bool is_geometric<Geometric<Sampler>> = true;

}  // namespace stereo
