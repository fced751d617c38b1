// A square tile of a matrix in the registers of a block, and its Cholesky factorisation.
//
// The block's side x side threads hold the tile in a two-dimensional cyclic distribution: thread (x, y) has
// rows y, y + side, ... of columns x, x + side, .... All threads thus stay busy as the factorisation moves
// down the diagonal. The side x side elements that all threads keep under the same indices are a subtile. y
// varies fastest among threads, so a warp holds two or four whole columns of each subtile, and reads a
// column-major matrix in runs of `side`.
#pragma once

#include "plugins/cholesky/cuda/device.cuh"

namespace cholesky {

constexpr int max_side = 16;

// Two pairs of columns in shared memory: one is written while the other may still be read.
constexpr int factor_buffers = 4;

// One column of a tile in shared memory. Share s is its rows s, s + side, ...: the `Subtiles` numbers that a
// thread needs of it. The layout is [vector][share], so that neighbouring threads access neighbouring
// vectors.
template <class T, int Subtiles, int Side = max_side>
struct SharedColumn {
  static constexpr int vectors = common::ceil_div(Subtiles, vector_size);
  using Share = T[vector_size * vectors];

  Vector4<T> data[vectors][Side];

  // Both leave out the vectors that lie wholly before `first_subtile`.
  __device__ __forceinline__ void store(int share, const Share& values, int first_subtile = 0) {
#pragma unroll
    for (int v = first_subtile / vector_size; v < vectors; ++v) {
      const int i = vector_size * v;
      data[v][share] = {{values[i], values[i + 1], values[i + 2], values[i + 3]}};
    }
  }
  __device__ __forceinline__ void load(int share, Share& values, int first_subtile = 0) const {
#pragma unroll
    for (int v = first_subtile / vector_size; v < vectors; ++v) {
      const Vector4<T> vector = data[v][share];
#pragma unroll
      for (int i = 0; i < vector_size; ++i) values[vector_size * v + i] = vector.at[i];
    }
  }
};

// The subtiles that an operation covers: all, or those on and below the diagonal.
enum class Part { full, lower };

// One thread's part of a tile of `Subtiles` x `Subtiles` subtiles. Every loop over subtiles is unrolled,
// since an array stays in registers only if its indices are constants.
template <class T, int Subtiles>
struct RegisterTile {
  int side;  // 8 or 16.
  int y = threadIdx.x % side;
  int x = threadIdx.x / side;
  T values[Subtiles][Subtiles];  // [i][j] is row y + i * side, column x + j * side.

  // Call it between the loads and the stores; `opaque` says why.
  __device__ __forceinline__ void make_indices_opaque() {
    x = opaque(x);
    y = opaque(y);
  }

  // The first subtile that `Covered` has in column j of subtiles.
  template <Part Covered>
  static __device__ __forceinline__ int top_subtile(int j) {
    if constexpr (Covered == Part::lower) return j;
    return 0;
  }

  // Calls `body(value, row, column)`. The diagonal subtiles of `Part::lower` include elements above the
  // diagonal.
  template <Part Covered, class Body>
  __device__ __forceinline__ void for_each(Body body) {
#pragma unroll
    for (int j = 0; j < Subtiles; ++j) {
#pragma unroll
      for (int i = top_subtile<Covered>(j); i < Subtiles; ++i) body(values[i][j], y + i * side, x + j * side);
    }
  }

  // A rank-1 update: tile -= u v', in the columns of subtiles from `first_subtile` on.
  template <Part Covered, class Column>
  __device__ __forceinline__ void subtract_outer_product(const Column& u, const Column& v,
                                                         int first_subtile) {
    typename Column::Share row_factors;
    typename Column::Share column_factors;
    u.load(y, row_factors, top_subtile<Covered>(first_subtile));
    v.load(x, column_factors, first_subtile);
#pragma unroll
    for (int j = first_subtile; j < Subtiles; ++j) {
#pragma unroll
      for (int i = top_subtile<Covered>(j); i < Subtiles; ++i)
        values[i][j] -= row_factors[i] * column_factors[j];
    }
  }

  // Turns columns `first` and `first + 1` of the subtiles in column j into columns of L, and publishes them
  // in `pair`. The whole warp that holds them calls it. With a the tile's values, and 0 and 1 for the two
  // columns and their rows:
  //
  //   L(r, 0) = a(r, 0) / sqrt(a00)
  //   L(r, 1) = (a(r, 1) - L(r, 0) l10) / sqrt(a11 - l10^2)
  template <class Column>
  __device__ __forceinline__ void factor_column_pair(int j, int first, Column* pair) {
    // Every lane fetches the 2 x 2 block on the diagonal, and its own rows of the first column.
    const int first_lane = first * side % warp_lanes;
    const T a00 = __shfl_sync(whole_warp, values[j][j], first_lane + first);
    const T a10 = __shfl_sync(whole_warp, values[j][j], first_lane + first + 1);
    const T a11 = __shfl_sync(whole_warp, values[j][j], first_lane + side + first + 1);
    typename Column::Share column = {};
#pragma unroll
    for (int i = j; i < Subtiles; ++i) column[i] = __shfl_sync(whole_warp, values[i][j], first_lane + y);
    const T inverse_l00 = rsqrt(a00);
    const T l10 = a10 * inverse_l00;
    const T inverse_l11 = rsqrt(a11 - l10 * l10);

    const bool holds_pair = x / 2 == first / 2;
    if (!holds_pair) return;
#pragma unroll
    for (int i = j; i < Subtiles; ++i) {
      column[i] *= inverse_l00;
      if (x != first) column[i] = (values[i][j] - column[i] * l10) * inverse_l11;
      values[i][j] = column[i];
    }
    // The update covers whole subtiles. Zeros down to the pair's last row make it leave finished columns as
    // they are.
    if (y <= first + 1) column[j] = 0;
    pair[x % 2].store(y, column, j);
  }

  // Factors the first `order` columns by the right-looking (outer product) algorithm of Golub and Van Loan,
  // "Matrix Computations", section 4.2, two columns a step. The whole block calls it.
  //
  // In a step, one warp finishes a pair of columns, and after one barrier all threads subtract the pair's
  // outer products from the rest. Steps alternate between two pairs of buffers. A pair is thus overwritten
  // only after the next step's barrier, which no thread reaches before it has read that pair.
  //
  // An odd `order` takes a column of padding along, whose pivot is zero. The NaNs from it stay in the
  // padding.
  template <class Column>
  __device__ __forceinline__ void factor(int order, Column (&buffers)[factor_buffers]) {
#pragma unroll
    for (int j = 0; j < Subtiles; ++j) {
      const int columns = min(side, order - j * side);
#pragma unroll 1
      for (int first = 0; first < columns; first += 2) {
        Column* const pair = buffers + first % factor_buffers;
        const int owner_warp = first * side / warp_lanes;
        if (threadIdx.x / warp_lanes == owner_warp) factor_column_pair(j, first, pair);
        __syncthreads();
        subtract_outer_product<Part::lower>(pair[0], pair[0], j);
        subtract_outer_product<Part::lower>(pair[1], pair[1], j);
      }
    }
  }
};

}  // namespace cholesky
