// The `warp` variant: small matrices, one or several to a warp.
#include "plugins/cholesky/cuda/device.cuh"
#include "plugins/cholesky/cuda/kernels.hpp"

namespace cholesky {
namespace {

constexpr int max_threads = 256;

// Factors each matrix in registers by the right-looking (outer product) algorithm of Golub and Van Loan,
// "Matrix Computations", section 4.2. It is fully unrolled, since an array stays in registers only if its
// indices are constants.
//
//   Lanes  The consecutive lanes of a warp that share a matrix.
//   Rows   The rows that a lane holds. Lanes * Rows must be at least the order.
//
// Work: a block owns blockDim.x / Lanes matrices. Lane l of a matrix owns its rows l, l + Lanes, .... After
// the loads, each column goes through two phases:
//   1. The lanes get the pivot by a shuffle, scale the column, and write it to shared and to global memory.
//   2. Each lane reads the column back, four numbers at a time, and subtracts its outer product from the
//      later columns.
//
// Memory: matrices are column-major, so neighbouring lanes access neighbouring elements. Only the lower
// triangle is read and written. Rows past the order, and matrices past the batch, are the identity, so that
// no lane has to leave early.
//
// Synchronisation: a matrix lies within one warp, so a __syncwarp between the phases is enough. Columns
// alternate between two buffers: one is overwritten only after the next column's __syncwarp, by when all
// lanes have read it.
template <class T, int Lanes, int Rows>
__global__ void __launch_bounds__(max_threads) warp_kernel(T* matrices, int order, unsigned count) {
  constexpr int padded = Lanes * Rows;
  constexpr int column_vectors = padded / vector_size;
  // A vector of padding puts neighbouring matrices on different banks.
  __shared__ Vector4<T> buffers[max_threads / Lanes][2 * column_vectors + 1];
  const int lane = threadIdx.x % Lanes;
  const unsigned matrix = blockIdx.x * (blockDim.x / Lanes) + threadIdx.x / Lanes;
  const int n = matrix < count ? order : 0;
  T* const first_row = matrices + std::size_t{matrix} * order * order + lane;

  T values[Rows][padded];  // [i][column] is in row i * Lanes + lane.
#pragma unroll
  for (int column = 0; column < padded; ++column) {
#pragma unroll
    for (int i = column / Lanes; i < Rows; ++i) {
      const int row = i * Lanes + lane;
      const bool stored = row < n && row >= column;
      values[i][column] = stored ? first_row[column * order + i * Lanes] : T(row == column);
    }
  }

  T* output = first_row;
  const int pitch = opaque(order);
  const int output_lane = opaque(lane);
#pragma unroll
  for (int column = 0; column < padded; ++column) {
    // Phase 1.
    Vector4<T>* const finished = buffers[threadIdx.x / Lanes] + column % 2 * column_vectors;
    const T pivot = __shfl_sync(whole_warp, values[column / Lanes][column], column % Lanes, Lanes);
    const T inverse = rsqrt(pivot);
#pragma unroll
    for (int i = column / Lanes; i < Rows; ++i) {
      const int row = i * Lanes + output_lane;
      values[i][column] *= inverse;
      reinterpret_cast<T*>(finished)[row] = values[i][column];
      if (row < n && row >= column) output[i * Lanes] = values[i][column];
    }
    __syncwarp();

    // Phase 2.
#pragma unroll
    for (int v = (column + 1) / vector_size; v < column_vectors; ++v) {
      const Vector4<T> factors = finished[v];
#pragma unroll
      for (int later = vector_size * v; later < vector_size * v + vector_size; ++later) {
#pragma unroll
        for (int i = later / Lanes; i < Rows; ++i) {
          if (later > column) values[i][later] -= values[i][column] * factors.at[later % vector_size];
        }
      }
    }
    output += pitch;
  }
}

// Launches the kernel with the fewest rows a lane that holds the matrices.
template <class T, int Lanes, int Rows = 1>
void launch_smallest(const Batch<T>& batch, int per_block) {
  if constexpr (Rows < max_rows_per_lane(Lanes)) {
    if (batch.n > Lanes * Rows) return launch_smallest<T, Lanes, Rows + 1>(batch, per_block);
  }
  const auto blocks = common::ceil_div<unsigned>(batch.count, per_block);
  warp_kernel<T, Lanes, Rows>
      <<<blocks, Lanes * per_block, 0, batch.stream>>>(batch.matrices, batch.n, batch.count);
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
