// A block for each matrix, which is read once, factored in registers and written once.
#include "plugins/cholesky/cuda/kernels.hpp"
#include "plugins/cholesky/cuda/tile.cuh"

namespace cholesky {
namespace {

template <class T, int Slots>
__global__ void __launch_bounds__(max_side* max_side) block_kernel(T* matrices, int n, int side) {
  __shared__ Column<T, Slots> finished[4];
  T* const a = matrices + std::size_t{blockIdx.x} * n * n;
  Tile<T, Slots> tile{side};
  tile.template for_each<true>(
      [&](T& value, int row, int column) { value = row < n && row >= column ? a[column * n + row] : 0; });
  tile.factor(n, finished);
  tile.forget_addresses();
  tile.template for_each<true>([&](T value, int row, int column) {
    if (row < n && row >= column) a[column * n + row] = value;
  });
}

template <class T, int Slots, int... Larger>
void launch_smallest(const Batch<T>& batch, int side) {
  if constexpr (Slots < max_block_order<T>(1)) {
    if (batch.n > Slots * side) return launch_smallest<T, Larger...>(batch, side);
  }
  block_kernel<T, Slots><<<batch.count, side * side, 0, batch.stream>>>(batch.matrices, batch.n, side);
}

}  // namespace

template <class T>
void factor_in_blocks(const Batch<T>& batch, int side) {
  launch_smallest<T, 2, 4, 6, 7, 8, 10, 13, 16>(batch, side);
}

template void factor_in_blocks(const Batch<float>&, int);
template void factor_in_blocks(const Batch<double>&, int);

}  // namespace cholesky
