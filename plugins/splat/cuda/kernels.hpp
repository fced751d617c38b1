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
void project_gaussians_back(const Camera& camera, const Splat* splats, const float* sums, const Store& sink,
                            cudaStream_t stream);
void project_gaussians_back(const Camera& camera, const Splat* splats, const float* sums, const Adam& sink,
                            cudaStream_t stream);

struct Binning {
  Tiling tiling;
  int gaussians;
  const Splat* splats;
  const unsigned* order;  // Front to back.
  unsigned* counts;       // Of tiles, in that order.
};

void count_tiles(const Binning& binning, cudaStream_t stream);
// Once the counts are running sums: a pair for each tile that a splat touches.
void list_tiles(const Binning& binning, unsigned* tiles, unsigned* indices, cudaStream_t stream);
// From sorted pairs. `starts` has a place for each tile, and one more.
void find_starts(const unsigned* tiles, unsigned pairs, int tile_count, unsigned* starts,
                 cudaStream_t stream);

// How the threads' parts of a splat's sums come together: each thread adds its own to memory, the warp first
// sums each of the nine, or it sums them all at once, halving at each exchange what a lane holds.
enum class Reduction : std::uint8_t { atomic, warp, transposed };

// A warp draws a tile. A lane has a pixel in each of several slots, which are the tile's width and lie below
// each other.
struct Blending {
  Tiling tiling;
  Canvas canvas;
  const Splat* splats;
  const unsigned* indices;
  const unsigned* starts;
  int tiles_per_block;
};

void blend_tiles(const Blending& blending, cudaStream_t stream);
void blend_tiles_back(const Blending& blending, Reduction reduction, float* sums, cudaStream_t stream);

}  // namespace splat
