// Binning: lists the splats of each tile, front to back.
//
// Kerbl et al. sort (tile, depth) keys of 64 bits. Here the Gaussians are sorted by depth first, so the far
// more numerous (tile, splat) pairs need only a stable sort by the few bits of the tile. The host queues:
// count, prefix sum, list, sort, find the starts.
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

constexpr int binning_block = 256;
constexpr int starts_block = 64;

// Counts the tiles that each splat touches or, given `tiles`, writes a (tile, splat) pair for each. One
// kernel does both, so that both passes round alike and find the same tiles.
//
// - Work: a thread owns the splat of one rank in depth order. Blocks and warps share nothing.
// - Memory: counting writes counts[rank]. Listing expects their inclusive prefix sums there, and fills
//   `tiles` and `indices` from counts[rank - 1] to before counts[rank].
// - Synchronisation: none, since those ranges are disjoint.
__global__ void __launch_bounds__(binning_block)
    binning_kernel(Binning binning, unsigned* __restrict__ tiles, unsigned* __restrict__ indices) {
  const int rank = blockIdx.x * binning_block + threadIdx.x;
  if (rank >= binning.gaussians) return;
  const unsigned index = binning.order[rank];
  const bool listing = tiles != nullptr;
  unsigned offset = 0;
  if (listing && rank > 0) offset = binning.counts[rank - 1];
  const Splat splat = binning.splats[index];
  binning.tiling.for_each_run(splat, [&](const Range& run) {
    const int pairs_to_write = listing ? run.size() : 0;
#pragma unroll 1
    for (int i = 0; i < pairs_to_write; ++i) {
      tiles[offset + i] = run.first + i;
      indices[offset + i] = index;
    }
    offset += run.size();
  });
  if (!listing) binning.counts[rank] = offset;
}

// Finds where each tile's pairs start, by a binary search (lower bound) in the sorted `tiles`.
//
// - Work: a thread owns one tile, and one more thread the end of the last tile.
// - Memory: afterwards tile t has the pairs from starts[t] to before starts[t + 1].
// - Synchronisation: none; a thread writes only its own element.
__global__ void starts_kernel(const unsigned* __restrict__ tiles, unsigned pairs, unsigned tile_count,
                              unsigned* starts) {
  const unsigned tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile > tile_count) return;
  unsigned low = 0;
  unsigned high = pairs;
  while (low < high) {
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
  const int grid = common::ceil_div(binning.gaussians, binning_block);
  binning_kernel<<<grid, binning_block, 0, stream>>>(binning, tiles, indices);
}

void find_starts(const unsigned* tiles, unsigned pairs, int tile_count, unsigned* starts,
                 cudaStream_t stream) {
  const int grid = common::ceil_div(tile_count + 1, starts_block);
  starts_kernel<<<grid, starts_block, 0, stream>>>(tiles, pairs, tile_count, starts);
}

}  // namespace splat
