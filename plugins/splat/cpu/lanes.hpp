// Blends one tile, with a pixel of a row in each lane of a vector.
#pragma once

#include <span>

#include "plugins/splat/algorithm/canvas.hpp"

namespace splat {

struct TileWork {
  Span columns{0, 0};
  Span rows{0, 0};
  std::span<const std::uint64_t> entries;  // In order; the low half of each is a splat's index.
  const Splat* splats = nullptr;
  float* planes = nullptr;  // Room for plane_room().
  bool scalar = false;      // The same code with one lane.
};

// A vector may reach this far past a row's end.
constexpr int row_padding = 16;

inline std::size_t plane_room(const Tiling& tiling) {
  return std::size_t{5} * (tiling.tile_width + row_padding) * tiling.tile_height;
}

void blend_tile(const TileWork& work, const Canvas& canvas);

// Adds to the splats' `sums`, atomically.
Tally blend_tile_back(const TileWork& work, const Canvas& canvas, float* sums);

}  // namespace splat
