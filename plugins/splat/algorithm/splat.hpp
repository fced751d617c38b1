// A Gaussian as the camera sees it, and the pixels and tiles that it reaches.
#pragma once

#include "plugins/splat/algorithm/triple.hpp"
#include "plugins/splat/scene.hpp"

namespace splat {

using common::clamped;

constexpr float least_level = -7.9943534F;  // log2(least_alpha)

// From `first` to before `end`.
struct Span {
  int first;
  int end;

  [[nodiscard]] TUNE_HOST_DEVICE bool empty() const { return end <= first; }
  [[nodiscard]] TUNE_HOST_DEVICE int size() const { return empty() ? 0 : end - first; }
};

// The pixels of `within` whose centres lie from `low` to `high`.
TUNE_HOST_DEVICE Span pixels_between(float low, float high, const Span& within) {
  const auto first = static_cast<float>(within.first);
  const auto end = static_cast<float>(within.end);
  return {static_cast<int>(clamped(low + 0.999F, first, end)),
          static_cast<int>(clamped(high + 1.001F, first, end))};
}

// At (dx, dy) from the centre, alpha is 2 to the power of level - u u - v v, where u = p dx + q dy and v = r
// dy. Unlike the usual quadratic form, this does not cancel for long, thin Gaussians.
struct Splat {
  float x = 0;
  float y = 0;
  float p = 1;
  float q = 0;
  float r = 1;
  float level = -100;
  Triple colour{0, 0, 0};

  [[nodiscard]] TUNE_HOST_DEVICE bool drawn() const { return level >= least_level; }

  [[nodiscard]] TUNE_HOST_DEVICE Span rows(const Span& within) const {
    if (!drawn()) return {0, 0};
    const float half = sqrtf(level - least_level) / r;
    return pixels_between(y - half, y + half, within);
  }

  // In any of `some` of its rows.
  [[nodiscard]] TUNE_HOST_DEVICE Span columns(const Span& some, const Span& within) const {
    const float reach = level - least_level;
    const float rightmost_row = -q / r * sqrtf(reach / (q * q + r * r));
    const auto edge = [&](float side) {
      const float dy = clamped(side * rightmost_row, static_cast<float>(some.first) - y,
                               static_cast<float>(some.end - 1) - y);
      return x + (side * sqrtf(clamped(reach - r * dy * r * dy, 0.0F, reach)) - q * dy) / p;
    };
    return pixels_between(edge(-1), edge(1), within);
  }
};

// Over a splat's pixels: the loss's derivative by the logarithm of alpha times 1, u, v, u u, u v and v v, and
// its derivatives by the colour.
constexpr int sum_count = 9;

// The tiles of a strip of the frame, counted along the rows.
struct Tiling {
  int width;
  Span strip;
  int tile_width;
  int tile_height;

  [[nodiscard]] TUNE_HOST_DEVICE int across() const { return common::ceil_div(width, tile_width); }
  [[nodiscard]] TUNE_HOST_DEVICE int tiles() const {
    return across() * common::ceil_div(strip.size(), tile_height);
  }
  [[nodiscard]] TUNE_HOST_DEVICE Span columns_of(int tile) const {
    const int first = tile % across() * tile_width;
    return {first, clamped(first + tile_width, 0, width)};
  }
  [[nodiscard]] TUNE_HOST_DEVICE Span rows_of(int tile) const {
    const int first = strip.first + tile / across() * tile_height;
    return {first, clamped(first + tile_height, 0, strip.end)};
  }

  // Calls `take` with each run of tiles that the splat's ellipse touches, which are far fewer than its box
  // does.
  template <class Take>
  TUNE_HOST_DEVICE void for_each_run(const Splat& splat, const Take& take) const {
    const Span rows = splat.rows(strip);
    for (int first = rows.first, line = (first - strip.first) / tile_height; first < rows.end; ++line) {
      const int end = clamped(strip.first + (line + 1) * tile_height, 0, rows.end);
      const Span columns = splat.columns({first, end}, {0, width});
      if (!columns.empty())
        take(Span{line * across() + columns.first / tile_width,
                  line * across() + (columns.end - 1) / tile_width + 1});
      first = end;
    }
  }
};

}  // namespace splat
