// The `block` variant: a thread block for each matrix.
#include "plugins/cholesky/cuda/kernels.hpp"
#include "plugins/cholesky/cuda/tile.cuh"

namespace cholesky {
namespace {

// Reads a matrix once, factors it in registers by tile.cuh's right-looking algorithm, and writes it once.
//
//   Subtiles  The rows, and the columns, that a thread holds. side * Subtiles must be at least n.
//
// Work: a block of side x side threads owns one matrix, in tile.cuh's cyclic distribution.
// Memory: only the lower triangle of the column-major matrix is read and written; the rest of the tile starts
// as zeros. Shared memory holds only the columns that were just finished.
// Synchronisation: a thread stores just the elements that it loaded, so the barriers in `factor` are all that
// it takes.
template <class T, int Subtiles>
__global__ void __launch_bounds__(max_side* max_side) block_kernel(T* matrices, int n, int side) {
  __shared__ SharedColumn<T, Subtiles> buffers[factor_buffers];
  T* const a = matrices + std::size_t{blockIdx.x} * n * n;
  RegisterTile<T, Subtiles> tile{.side = side};
  tile.template for_each<Part::lower>(
      [&](T& value, int row, int column) { value = row < n && row >= column ? a[column * n + row] : 0; });
  tile.factor(n, buffers);
  tile.make_indices_opaque();
  tile.template for_each<Part::lower>([&](T value, int row, int column) {
    if (row < n && row >= column) a[column * n + row] = value;
  });
}

// Launches the first of the listed sizes that holds the matrices.
template <class T, int Subtiles, int... Larger>
void launch_smallest(const Batch<T>& batch, int side) {
  if constexpr (Subtiles < max_rows_per_thread<T>) {
    if (batch.n > Subtiles * side) return launch_smallest<T, Larger...>(batch, side);
  }
  block_kernel<T, Subtiles><<<batch.count, side * side, 0, batch.stream>>>(batch.matrices, batch.n, side);
}

}  // namespace

template <class T>
void factor_in_blocks(const Batch<T>& batch, int side) {
  launch_smallest<T, 2, 4, 6, 7, 8, 10, 13, 16>(batch, side);
}

template void factor_in_blocks(const Batch<float>&, int);
template void factor_in_blocks(const Batch<double>&, int);

}  // namespace cholesky
