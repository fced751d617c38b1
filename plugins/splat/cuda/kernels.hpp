// The rasterizer's steps on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "plugins/splat/algorithm/canvas.hpp"
#include "plugins/splat/algorithm/sinks.hpp"

namespace splat {

using common::warp_lanes;

// Gives each Gaussian its depth as a key, and its index as a value.
void project_gaussians(const Model& model, const Camera& camera, Splat* splats, unsigned* keys,
                       unsigned* values, cudaStream_t stream);
void project_gaussians_backward(const Camera& camera, const Splat* splats, const float* sums,
                                const StoreGradient& sink, cudaStream_t stream);
void project_gaussians_backward(const Camera& camera, const Splat* splats, const float* sums,
                                const Adam& sink, cudaStream_t stream);

struct Binning {
  Tiling tiling;
  int gaussians;
  const Splat* splats;
  const unsigned* order;  // The Gaussians' indices, front to back.
  unsigned* counts;       // How many tiles each touches, in that order.
};

void count_tiles(const Binning& binning, cudaStream_t stream);
// Writes a pair for each tile that a splat touches. The counts must have become inclusive prefix sums.
void list_tiles(const Binning& binning, unsigned* tiles, unsigned* indices, cudaStream_t stream);
// Takes pairs that are sorted by tile. `starts` has an element for each tile, and one more.
void find_starts(const unsigned* tiles, unsigned pairs, int tile_count, unsigned* starts,
                 cudaStream_t stream);

// How the lanes' parts of a splat's nine sums are combined.
enum class Reduction : std::uint8_t {
  atomic,      // Each lane adds its own to global memory.
  warp,        // The warp reduces each sum, and one lane adds it.
  transposed,  // The warp reduces all sums at once, and nine lanes add one each.
};

struct Blending {
  Tiling tiling;
  Canvas canvas;
  const Splat* splats;
  const unsigned* indices;  // Of splats: by tile, and front to back within one.
  const unsigned* starts;   // Where each tile's indices begin.
  int tiles_per_block;
};

void blend_tiles(const Blending& blending, cudaStream_t stream);
void blend_tiles_backward(const Blending& blending, Reduction reduction, float* sums, cudaStream_t stream);

}  // namespace splat
