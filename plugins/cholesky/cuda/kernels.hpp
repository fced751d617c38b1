// The three kernels, each for float and double.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace cholesky {

template <class T>
struct Batch {
  T* matrices;
  int n;
  unsigned count;
  cudaStream_t stream;
};

// The largest orders that fit in the registers.
constexpr int max_warp_order(int lanes) {
  return lanes * (lanes == 32 ? 2 : lanes == 16 ? 3 : 4);
}
template <class T>
constexpr int max_block_order(int side) {
  return side * (sizeof(T) == 4 ? 16 : 10);
}

// `lanes` of a warp, 4 to 32, hold a matrix in their registers.
template <class T>
void factor_in_warps(const Batch<T>& batch, int lanes, int matrices_per_block);

// A block of `side` x `side` threads, 8 or 16, holds a matrix in its registers.
template <class T>
void factor_in_blocks(const Batch<T>& batch, int side);

// Such a block holds a tile of `panel` x `panel`: 4 or 8 times its side, and at most 512 bytes wide.
// `counters` has room for one, and one more for each matrix and panel.
template <class T>
void factor_in_tiles(const Batch<T>& batch, int side, int panel, unsigned* counters);

}  // namespace cholesky
