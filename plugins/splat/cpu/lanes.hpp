// Blends one tile, with a pixel of a row in each lane of a vector.
#pragma once

#include <span>

#include "plugins/splat/algorithm/canvas.hpp"

namespace splat {

struct TileWork {
  Range columns{0, 0};
  Range rows{0, 0};
  std::span<const std::uint64_t> entries;  // Front to back; the low half of each is a splat's index.
  const Splat* splats = nullptr;
  float* planes = nullptr;  // Scratch memory of plane_floats().
  bool scalar = false;      // The same code with one lane.
};

// A vector may reach this far past a row's end.
constexpr int row_padding = 16;
constexpr int plane_count = 5;  // Floats of state for each pixel.

inline std::size_t plane_floats(const Tiling& tiling) {
  return std::size_t{plane_count} * (tiling.tile_width + row_padding) * tiling.tile_height;
}

void blend_tile(const TileWork& work, const Canvas& canvas);

// Adds to the splats' `sums`, atomically.
PartialRecord blend_tile_backward(const TileWork& work, const Canvas& canvas, float* sums);

}  // namespace splat
