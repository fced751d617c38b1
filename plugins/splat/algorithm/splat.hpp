// A Gaussian as the camera sees it, and the pixels and tiles that it covers.
#pragma once

#include "plugins/splat/algorithm/vec3.hpp"
#include "plugins/splat/scene.hpp"

namespace splat {

using common::clamped;

constexpr float log2_min_alpha = -7.9943534F;

// The integers from `first` to before `end`.
struct Range {
  int first;
  int end;

  [[nodiscard]] TUNE_HOST_DEVICE bool empty() const { return end <= first; }
  [[nodiscard]] TUNE_HOST_DEVICE int size() const { return empty() ? 0 : end - first; }
};

// The pixels of `bounds` whose centres lie from `low` to `high`.
TUNE_HOST_DEVICE Range pixels_between(float low, float high, const Range& bounds) {
  // With the casts' truncation, these give ceil(low) and floor(high) + 1, widened by 0.001 against rounding.
  constexpr float to_first = 0.999F;
  constexpr float to_end = 1.001F;
  const auto first = static_cast<float>(bounds.first);
  const auto end = static_cast<float>(bounds.end);
  return {.first = static_cast<int>(clamped(low + to_first, first, end)),
          .end = static_cast<int>(clamped(high + to_end, first, end))};
}

// A projected Gaussian. At (dx, dy) from its centre,
//
//   log2(alpha) = log2_opacity - u^2 - v^2,  where u = p dx + q dy and v = r dy.
//
// So L = (p q; 0 r) is a Cholesky factor of the conic (the inverse covariance) over 2 ln 2. Unlike the
// conic's own quadratic form, a sum of squares does not cancel for long, thin Gaussians. A default Splat is
// not drawn.
struct Splat {
  float x = 0;
  float y = 0;
  float p = 1;
  float q = 0;
  float r = 1;
  float log2_opacity = -100;
  Vec3 colour{0, 0, 0};

  [[nodiscard]] TUNE_HOST_DEVICE bool drawn() const { return log2_opacity >= log2_min_alpha; }

  // The rows of `bounds` that meet the ellipse in which alpha is at least min_alpha.
  [[nodiscard]] TUNE_HOST_DEVICE Range rows(const Range& bounds) const {
    if (!drawn()) return {0, 0};
    const float half_height = sqrtf(log2_opacity - log2_min_alpha) / r;
    return pixels_between(y - half_height, y + half_height, bounds);
  }

  // The columns of `bounds` that the ellipse covers in any row of `band`, which is a part of its rows.
  [[nodiscard]] TUNE_HOST_DEVICE Range columns(const Range& band, const Range& bounds) const {
    const float cutoff = log2_opacity - log2_min_alpha;  // On the ellipse, u^2 + v^2 equals this.
    const float rightmost_dy = -q / r * sqrtf(cutoff / (q * q + r * r));
    // The ellipse is convex, so in the band it extends farthest at the row nearest to its extreme point.
    // `side` is -1 for left and 1 for right.
    const auto edge = [&](float side) {
      const float dy = clamped(side * rightmost_dy, static_cast<float>(band.first) - y,
                               static_cast<float>(band.end - 1) - y);
      const float u = side * sqrtf(clamped(cutoff - r * dy * r * dy, 0.0F, cutoff));
      return x + (u - q * dy) / p;
    };
    return pixels_between(edge(-1), edge(1), bounds);
  }
};

// The backward pass reduces a splat's pixels to nine sums. With g the loss's derivative by ln(alpha) at a
// pixel, the first six are the moments of g in u and v. The last three are the derivatives by the splat's
// colour.
constexpr int sum_g = 0;
constexpr int sum_gu = 1;
constexpr int sum_gv = 2;
constexpr int sum_guu = 3;
constexpr int sum_guv = 4;
constexpr int sum_gvv = 5;
constexpr int sum_red = 6;
constexpr int sum_green = 7;
constexpr int sum_blue = 8;
constexpr int sum_count = 9;

// The tiles of a horizontal strip of the frame, numbered in row-major order.
struct Tiling {
  int width;    // Of the frame.
  Range strip;  // Its rows of pixels.
  int tile_width;
  int tile_height;

  [[nodiscard]] TUNE_HOST_DEVICE int tiles_per_row() const { return common::ceil_div(width, tile_width); }
  [[nodiscard]] TUNE_HOST_DEVICE int tiles() const {
    return tiles_per_row() * common::ceil_div(strip.size(), tile_height);
  }
  [[nodiscard]] TUNE_HOST_DEVICE Range columns_of(int tile) const {
    const int first = tile % tiles_per_row() * tile_width;
    return {first, clamped(first + tile_width, 0, width)};
  }
  [[nodiscard]] TUNE_HOST_DEVICE Range rows_of(int tile) const {
    const int first = strip.first + tile / tiles_per_row() * tile_height;
    return {first, clamped(first + tile_height, 0, strip.end)};
  }

  // Calls `visit(Range)` with the tiles that the splat's ellipse touches, once for each row of tiles. For a
  // thin, slanted splat they are far fewer than its bounding box touches.
  template <class Visit>
  TUNE_HOST_DEVICE void for_each_run(const Splat& splat, const Visit& visit) const {
    const Range rows = splat.rows(strip);
    int top = rows.first;
    for (int tile_row = (top - strip.first) / tile_height; top < rows.end; ++tile_row) {
      const int bottom = clamped(strip.first + (tile_row + 1) * tile_height, 0, rows.end);
      const Range columns = splat.columns({top, bottom}, {0, width});
      if (!columns.empty()) {
        const int row_start = tile_row * tiles_per_row();
        visit(Range{.first = row_start + columns.first / tile_width,
                    .end = row_start + (columns.end - 1) / tile_width + 1});
      }
      top = bottom;
    }
  }
};

}  // namespace splat
