// Turns a pixel's plane into the outputs: smooths, filters, and converts to a depth and a normal.
#pragma once

#include "plugins/stereo/algorithm/patch_match.hpp"

namespace stereo {

// The filter wants two sources (or the only one) that match this well from at least a degree apart.
inline constexpr float consistent_cost = 0.5F;
inline constexpr float max_cosine_between_rays = 0.99985F;

// The median of what the planes around a pixel say of its inverse depth, which removes speckles without
// bending slanted surfaces.
TUNE_HOST_DEVICE Plane median_plane(const Level& level, int x, int y) {
  constexpr int count = 9;
  float values[count];  // NOLINT(*-avoid-c-arrays)
  const auto neighbour = [&](int i) {
    // Two steps diagonally and three straight, so that both colours of the checkerboard have a say.
    const int reach = 2 + i % 2;
    const int other_x = clamped(x + reach * (i % 3 - 1), 0, level.image.width - 1);
    const int other_y = clamped(y + reach * (i / 3 - 1), 0, level.image.height - 1);
    return moved(level.planes[index_of(level, other_x, other_y)], static_cast<float>(x - other_x),
                 static_cast<float>(y - other_y));
  };
  STEREO_UNROLL
  for (int i = 0; i < count; ++i) values[i] = neighbour(i).inverse_depth;
  int middle = count / 2;
  STEREO_UNROLL
  for (int i = 0; i < count; ++i) {
    int below = 0;
    STEREO_UNROLL
    for (int j = 0; j < count; ++j) below += (j < i ? values[j] <= values[i] : values[j] < values[i]) ? 1 : 0;
    middle = below == count / 2 ? i : middle;
  }
  return within_limits(level, neighbour(middle));
}

template <class Sampler>
TUNE_HOST_DEVICE bool consistent(const Matcher<Sampler>& at, const Plane& plane) {
  const Level& level = at.level;
  const float depth = 1 / plane.inverse_depth;
  const float x = depth * (static_cast<float>(at.x) - level.cx) / level.fx;
  const float y = depth * (static_cast<float>(at.y) - level.cy) / level.fy;
  int missing = common::min(2, level.source_count);
  STEREO_LOOP
  for (int view = 0; view < level.source_count && missing > 0; ++view) {
    const float* centre = level.sources[view].centre;
    const float dx = x - centre[0];
    const float dy = y - centre[1];
    const float dz = depth - centre[2];
    const float cosine = (x * dx + y * dy + depth * dz) * inverse_root(x * x + y * y + depth * depth) *
                         inverse_root(dx * dx + dy * dy + dz * dz);
    if (!(cosine < max_cosine_between_rays)) continue;
    const Match match = at.match(plane, view);
    if (match.cost < consistent_cost && match.reprojection <= consistent_reprojection) --missing;
  }
  return missing == 0;
}

// Normals are unit vectors in the camera's frame that face it. A pixel that is not `kept` is all zeros.
TUNE_HOST_DEVICE void write_outputs(const Level& level, int x, int y, const Plane& plane, bool kept) {
  const float along_x = plane.per_column / plane.inverse_depth;
  const float along_y = plane.per_row / plane.inverse_depth;
  const float nx = along_x * level.fx;
  const float ny = along_y * level.fy;
  const float nz =
      1 + along_x * (level.cx - static_cast<float>(x)) + along_y * (level.cy - static_cast<float>(y));
  const float scale = -inverse_root(nx * nx + ny * ny + nz * nz);
  const std::size_t index = index_of(level, x, y);
  const std::size_t pixels = index_of(level, 0, level.image.height);
  level.depths[index] = kept ? 1 / plane.inverse_depth : 0;
  level.normals[index] = kept ? scale * nx : 0;
  level.normals[index + pixels] = kept ? scale * ny : 0;
  level.normals[index + 2 * pixels] = kept ? scale * nz : 0;
}

}  // namespace stereo
