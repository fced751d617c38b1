// What the tests of one depth map read, and what they report.
#pragma once

#include <span>
#include <string>

#include "plugins/stereo/scene.hpp"

namespace stereo {

// The outputs of one task. A pixel that the filter cleared has a depth of 0.
struct MapView {
  const Task& task;
  const Camera& camera;
  double parallax = 0;  // In pixels, of a point at depth 1.
  std::span<const float> depths;
  std::span<const float> normals;  // Three planes: x, y and z.

  [[nodiscard]] std::size_t index(int column, int row) const {
    return static_cast<std::size_t>(row) * camera.width + column;
  }
  [[nodiscard]] float depth(int column, int row) const { return depths[index(column, row)]; }
  [[nodiscard]] Vector normal(int column, int row) const {
    const std::size_t i = index(column, row);
    return {normals[i], normals[i + depths.size()], normals[i + 2 * depths.size()]};
  }
};

// The worst case that one test found.
struct Finding {
  const char* metric;
  double used = 0;  // The share of the test's limit. Above 1, the map is wrong.
  std::string reason;
};

// How many of `count` samples may have a property that `share` of all pixels may have, if the sample may be
// off by so many standard `deviations`.
inline double allowed_count(double share, int count, double deviations) {
  return share * count + deviations * std::sqrt(share * (1 - share) * count);
}

}  // namespace stereo
