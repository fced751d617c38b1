// Lists each tile's splats. They are in depth order already, so the pairs need only a stable sort by tile.
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

constexpr int binning_block = 256;

// One kernel both counts and, given `tiles`, lists, so that the two round alike.
__global__ void __launch_bounds__(binning_block)
    binning_kernel(Binning binning, unsigned* __restrict__ tiles, unsigned* __restrict__ indices) {
  const int rank = blockIdx.x * binning_block + threadIdx.x;
  if (rank >= binning.gaussians) return;
  const unsigned index = binning.order[rank];
  const bool lists = tiles != nullptr;
  unsigned place = lists && rank > 0 ? binning.counts[rank - 1] : 0;
  const Splat splat = binning.splats[index];
  binning.tiling.for_each_run(splat, [&](const Span& run) {
#pragma unroll 1
    for (int i = 0; i < (lists ? run.size() : 0); ++i) {
      tiles[place + i] = run.first + i;
      indices[place + i] = index;
    }
    place += run.size();
  });
  if (!lists) binning.counts[rank] = place;
}

__global__ void starts_kernel(const unsigned* __restrict__ tiles, unsigned pairs, unsigned tile_count,
                              unsigned* starts) {
  const unsigned tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile > tile_count) return;
  unsigned low = 0;
  for (unsigned high = pairs; low < high;) {
    const unsigned middle = (low + high) / 2;
    if (tiles[middle] < tile) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[tile] = low;
}

}  // namespace

void count_tiles(const Binning& binning, cudaStream_t stream) {
  list_tiles(binning, nullptr, nullptr, stream);
}

void list_tiles(const Binning& binning, unsigned* tiles, unsigned* indices, cudaStream_t stream) {
  binning_kernel<<<common::ceil_div(binning.gaussians, binning_block), binning_block, 0, stream>>>(
      binning, tiles, indices);
}

void find_starts(const unsigned* tiles, unsigned pairs, int tile_count, unsigned* starts,
                 cudaStream_t stream) {
  starts_kernel<<<tile_count / 64 + 1, 64, 0, stream>>>(tiles, pairs, tile_count, starts);
}

}  // namespace splat
