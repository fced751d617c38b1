// A square tile in the registers of a block of side x side threads. Rows and columns are dealt out like
// cards, so that all threads stay busy as the factorisation moves down the diagonal.
#pragma once

namespace cholesky {

constexpr int max_side = 16;

// The same number, which the compiler cannot know. Otherwise it keeps every load's address in registers for
// the store, and needs three times as many.
__device__ __forceinline__ int disguised(int value) {
  return __shfl_sync(~0U, value, threadIdx.x % 32);
}

template <class T>
struct alignas(16) Quad {
  T at[4];
};

// A column of a tile in shared memory: `Slots` numbers for each of `Side` threads.
template <class T, int Slots, int Side = max_side>
struct Column {
  static constexpr int quads = (Slots + 3) / 4;
  using Values = T[4 * quads];

  Quad<T> data[quads][Side];

  __device__ __forceinline__ void put(int thread, const Values& values, int first_slot = 0) {
#pragma unroll
    for (int q = first_slot / 4; q < quads; ++q)
      data[q][thread] = {{values[4 * q], values[4 * q + 1], values[4 * q + 2], values[4 * q + 3]}};
  }
  __device__ __forceinline__ void get(int thread, Values& values, int first_slot = 0) const {
#pragma unroll
    for (int q = first_slot / 4; q < quads; ++q) {
      const Quad<T> quad = data[q][thread];
#pragma unroll
      for (int i = 0; i < 4; ++i) values[4 * q + i] = quad.at[i];
    }
  }
};

template <class T, int Slots>
struct Tile {
  int side;
  int y = threadIdx.x % side;  // held[i][j] is row y + i side, column x + j side.
  int x = threadIdx.x / side;
  T held[Slots][Slots];

  __device__ __forceinline__ void forget_addresses() {
    x = disguised(x);
    y = disguised(y);
  }

  // Calls `body(value, row, column)`; with `Lower`, only for the slots that touch the lower triangle.
  template <bool Lower, class Body>
  __device__ __forceinline__ void for_each(Body body) {
#pragma unroll
    for (int j = 0; j < Slots; ++j) {
#pragma unroll
      for (int i = Lower ? j : 0; i < Slots; ++i) body(held[i][j], y + i * side, x + j * side);
    }
  }

  // Takes the outer product of two columns from the slots of `first_slot` and later columns.
  template <bool Lower, class Shared>
  __device__ __forceinline__ void subtract(const Shared& for_rows, const Shared& for_columns,
                                           int first_slot) {
    typename Shared::Values rows;
    typename Shared::Values columns;
    for_rows.get(y, rows, Lower ? first_slot : 0);
    for_columns.get(x, columns, first_slot);
#pragma unroll
    for (int j = first_slot; j < Slots; ++j) {
#pragma unroll
      for (int i = Lower ? j : 0; i < Slots; ++i) held[i][j] -= rows[i] * columns[j];
    }
  }

  // By the whole warp that holds columns `first` and `first + 1` of slot j. They are handed round with zeros
  // down to the second's diagonal, which keeps the finished columns as they are.
  template <class Shared>
  __device__ __forceinline__ void finish_pair(int j, int first, Shared* pair) {
    const int lane = first * side % 32;
    const T pivot = __shfl_sync(~0U, held[j][j], lane + first);
    const T below = __shfl_sync(~0U, held[j][j], lane + first + 1);
    const T next = __shfl_sync(~0U, held[j][j], lane + side + first + 1);
    typename Shared::Values column = {};
#pragma unroll
    for (int i = j; i < Slots; ++i) column[i] = __shfl_sync(~0U, held[i][j], lane + y);
    const T inverse = rsqrt(pivot);
    const T link = below * inverse;
    const T next_inverse = rsqrt(next - link * link);
    if (x / 2 != first / 2) return;
#pragma unroll
    for (int i = j; i < Slots; ++i) {
      column[i] *= inverse;
      held[i][j] = column[i] = x == first ? column[i] : (held[i][j] - column[i] * link) * next_inverse;
    }
    if (y <= first + 1) column[j] = 0;
    pair[x % 2].put(y, column, j);
  }

  // Factors the first `order` columns, with one wait for every two.
  template <class Shared>
  __device__ __forceinline__ void factor(int order, Shared (&finished)[4]) {
#pragma unroll
    for (int j = 0; j < Slots; ++j) {
      const int columns = min(side, order - j * side);
#pragma unroll 1
      for (int first = 0; first < columns; first += 2) {
        Shared* const pair = finished + first % 4;
        if (threadIdx.x / 32 == first * side / 32) finish_pair(j, first, pair);
        __syncthreads();
        subtract<true>(pair[0], pair[0], j);
        subtract<true>(pair[1], pair[1], j);
      }
    }
  }
};

}  // namespace cholesky
