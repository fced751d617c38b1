// Turns a pixel's plane into the outputs: smooths, filters, and converts to a depth and a normal.
#pragma once

#include "plugins/stereo/algorithm/patch_match.hpp"

namespace stereo {

// The filter wants two sources (or the only one) that match this well, from rays at least a degree apart.
inline constexpr int min_consistent_views = 2;
inline constexpr float consistent_cost = 0.5F;
inline constexpr float max_cosine_between_rays = 0.99985F;

// Of the planes of nine pixels, the one that gives this pixel the median inverse depth. That removes speckles
// without bending slanted surfaces.
TUNE_HOST_DEVICE Plane median_plane(const Level& level, int x, int y) {
  constexpr int count = 9;
  float values[count];  // NOLINT(*-avoid-c-arrays)
  const auto neighbour = [&](int i) {
    // Two steps diagonally and three straight, so that both colours of the checkerboard are sampled.
    const int distance = 2 + i % 2;
    const int other_x = clamped(x + distance * (i % 3 - 1), 0, level.image.width - 1);
    const int other_y = clamped(y + distance * (i / 3 - 1), 0, level.image.height - 1);
    return propagated(level.planes[index_of(level, other_x, other_y)], static_cast<float>(x - other_x),
                      static_cast<float>(y - other_y));
  };
  STEREO_UNROLL
  for (int i = 0; i < count; ++i) values[i] = neighbour(i).inverse_depth;
  // The median is found by counting ranks, with ties broken by position: a sort would index registers.
  int median = count / 2;
  STEREO_UNROLL
  for (int i = 0; i < count; ++i) {
    int rank = 0;
    STEREO_UNROLL
    for (int j = 0; j < count; ++j) {
      const bool comes_before = j < i ? values[j] <= values[i] : values[j] < values[i];
      rank += static_cast<int>(comes_before);
    }
    if (rank == count / 2) median = i;
  }
  return clamp_plane(level, neighbour(median));
}

// Whether the filter keeps this plane at the matcher's pixel.
template <class Sampler>
TUNE_HOST_DEVICE bool consistent(const Matcher<Sampler>& matcher, const Plane& plane) {
  const Level& level = matcher.level;
  const float depth = 1 / plane.inverse_depth;
  const float x = depth * (static_cast<float>(matcher.x) - level.cx) / level.fx;
  const float y = depth * (static_cast<float>(matcher.y) - level.cy) / level.fy;
  int missing = common::min(int{min_consistent_views}, level.source_count);
  STEREO_NO_UNROLL
  for (int view = 0; view < level.source_count && missing > 0; ++view) {
    const float* centre = level.sources[view].centre;
    const float dx = x - centre[0];
    const float dy = y - centre[1];
    const float dz = depth - centre[2];
    const float cosine = (x * dx + y * dy + depth * dz) * inverse_sqrt(x * x + y * y + depth * depth) *
                         inverse_sqrt(dx * dx + dy * dy + dz * dz);
    if (!(cosine < max_cosine_between_rays)) continue;
    const Match match = matcher.match(plane, view);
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
  const float scale = -inverse_sqrt(nx * nx + ny * ny + nz * nz);
  const std::size_t index = index_of(level, x, y);
  const std::size_t pixels = index_of(level, 0, level.image.height);
  level.depths[index] = kept ? 1 / plane.inverse_depth : 0;
  level.normals[index] = kept ? scale * nx : 0;
  level.normals[index + pixels] = kept ? scale * ny : 0;
  level.normals[index + 2 * pixels] = kept ? scale * nz : 0;
}

}  // namespace stereo
