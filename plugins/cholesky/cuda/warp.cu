// Small matrices, several to a warp. A lane holds every `Lanes`-th row in its registers, and each finished
// column reaches the other lanes through shared memory, four numbers to a load.
#include "plugins/cholesky/cuda/kernels.hpp"
#include "plugins/cholesky/cuda/tile.cuh"

namespace cholesky {
namespace {

constexpr int max_threads = 256;

template <class T, int Lanes, int Rows>
__global__ void __launch_bounds__(max_threads) warp_kernel(T* matrices, int order, unsigned count) {
  constexpr int padded = Lanes * Rows;
  // Two columns, so that one wait a column is enough; a quad more keeps the matrices on different banks.
  __shared__ Quad<T> shared[max_threads / Lanes][padded / 2 + 1];
  const int lane = threadIdx.x % Lanes;
  const unsigned matrix = blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes;
  // What lies outside the matrix, or the batch, is the identity.
  const int n = matrix < count ? order : 0;
  T* const a = matrices + std::size_t{matrix} * order * order + lane;

  T held[Rows][padded];
#pragma unroll
  for (int column = 0; column < padded; ++column) {
#pragma unroll
    for (int slot = column / Lanes; slot < Rows; ++slot) {
      const int row = slot * Lanes + lane;
      held[slot][column] = row < n && row >= column ? a[column * order + slot * Lanes] : T(row == column);
    }
  }

  T* out = a;
  const int pitch = disguised(order);
  const int out_lane = disguised(lane);
#pragma unroll
  for (int column = 0; column < padded; ++column, out += pitch) {
    Quad<T>* const finished = shared[threadIdx.x / Lanes] + column % 2 * (padded / 4);
    const T inverse = rsqrt(__shfl_sync(~0U, held[column / Lanes][column], column % Lanes, Lanes));
#pragma unroll
    for (int slot = column / Lanes; slot < Rows; ++slot) {
      const int row = slot * Lanes + out_lane;
      held[slot][column] *= inverse;
      reinterpret_cast<T*>(finished)[row] = held[slot][column];
      if (row < n && row >= column) out[slot * Lanes] = held[slot][column];
    }
    __syncwarp();
#pragma unroll
    for (int quad = (column + 1) / 4; quad < padded / 4; ++quad) {
      const Quad<T> factors = finished[quad];
#pragma unroll
      for (int later = 4 * quad; later < 4 * quad + 4; ++later) {
#pragma unroll
        for (int slot = later / Lanes; slot < Rows; ++slot) {
          if (later > column) held[slot][later] -= held[slot][column] * factors.at[later % 4];
        }
      }
    }
  }
}

template <class T, int Lanes, int Rows = 1>
void launch_smallest(const Batch<T>& batch, int per_block) {
  if constexpr (Lanes * Rows < max_warp_order(Lanes)) {
    if (batch.n > Lanes * Rows) return launch_smallest<T, Lanes, Rows + 1>(batch, per_block);
  }
  warp_kernel<T, Lanes, Rows><<<(batch.count - 1) / per_block + 1, Lanes * per_block, 0, batch.stream>>>(
      batch.matrices, batch.n, batch.count);
}

}  // namespace

template <class T>
void factor_in_warps(const Batch<T>& batch, int lanes, int matrices_per_block) {
  if (lanes == 4) launch_smallest<T, 4>(batch, matrices_per_block);
  if (lanes == 8) launch_smallest<T, 8>(batch, matrices_per_block);
  if (lanes == 16) launch_smallest<T, 16>(batch, matrices_per_block);
  if (lanes == 32) launch_smallest<T, 32>(batch, matrices_per_block);
}

template void factor_in_warps(const Batch<float>&, int, int);
template void factor_in_warps(const Batch<double>&, int, int);

}  // namespace cholesky
