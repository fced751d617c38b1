// Matrices of any order, in one launch. A block owns one tile: it takes each earlier panel from it as soon as
// that is finished, and then factors it or solves it against the diagonal tile above. Blocks draw their tiles
// in an order that puts everything they wait for earlier, so none waits for a block that has not started.
#include "plugins/cholesky/cuda/kernels.hpp"
#include "plugins/cholesky/cuda/tile.cuh"

namespace cholesky {
namespace {

template <class T, int Side, int Slots>
struct TileTask {
  using Shared = Column<T, Slots, Side>;
  using Values = typename Shared::Values;
  static constexpr int panel = Side * Slots;
  static constexpr int depth = 2 * Side;  // The columns that are staged at a time.

  struct Stage {
    Shared left[depth];   // Of this tile's rows.
    Shared above[depth];  // Of the rows of the diagonal tile.
    Shared finished[4];
    T inverses[Side];
    unsigned word;
  };

  Stage& stage;
  T* a;
  int n;
  int down;  // The tile's place, in panels.
  int across;
  volatile unsigned* done;  // For each row of tiles: how many are finished.
  Tile<T, Slots> tile{Side};

  // Other blocks write while this one runs, so nothing may come from its own cache.
  __device__ T element(int row, int column) const {
    return row < n ? __ldcg(a + std::size_t(column) * n + row) : 0;
  }

  __device__ void fetch(Values& values, int tile_row, int column) const {
#pragma unroll
    for (int i = 0; i < Slots; ++i) values[i] = element(tile_row * panel + tile.y + i * Side, column);
  }

  // Returns how many tiles both rows have finished, once that is more than `tiles`.
  __device__ int wait_for(int first_row, int second_row, unsigned tiles) {
    __syncthreads();
    if (threadIdx.x == 0) {
      unsigned both = 0;
      while (both <= tiles) both = min(done[first_row], done[second_row]);
      __threadfence();
      stage.word = both;
    }
    __syncthreads();
    return stage.word;
  }

  __device__ void subtract_panels(int from, int to) {
    Values left[2];
    Values above[2];
    const auto fetch_from = [&](int start) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        fetch(left[half], down, start + half * Side + tile.x);
        fetch(above[half], across, start + half * Side + tile.x);
      }
    };
    fetch_from(from * panel);
    for (int start = from * panel; start < to * panel; start += depth) {
      __syncthreads();
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        stage.left[half * Side + tile.x].put(tile.y, left[half]);
        stage.above[half * Side + tile.x].put(tile.y, above[half]);
      }
      __syncthreads();
      if (start + depth < to * panel) fetch_from(start + depth);
#pragma unroll 8
      for (int k = 0; k < depth; ++k) tile.template subtract<false>(stage.left[k], stage.above[k], 0);
    }
  }

  __device__ void solve() {
    wait_for(across, across, across);
    Values next;
    fetch(next, across, across * panel + tile.x);
#pragma unroll
    for (int j = 0; j < Slots; ++j) {
      if (tile.y == tile.x) stage.inverses[tile.x] = 1 / next[j];
      if (tile.y <= tile.x) next[j] = 0;
      stage.above[tile.x].put(tile.y, next, j);
      __syncthreads();
      if (j + 1 < Slots) fetch(next, across, across * panel + (j + 1) * Side + tile.x);
      const T inverse = stage.inverses[tile.x];
#pragma unroll 1
      for (int owner = 0; owner < Side; ++owner) {
        if (tile.x == owner) {
          Values column;
#pragma unroll
          for (int i = 0; i < Slots; ++i) column[i] = tile.held[i][j] *= inverse;
          stage.finished[owner % 2].put(tile.y, column);
        }
        __syncthreads();
        tile.template subtract<false>(stage.finished[owner % 2], stage.above[owner], j);
      }
      __syncthreads();
    }
  }

  __device__ void run() {
    const int top = down * panel;
    const int start = across * panel;
    tile.template for_each<false>([&](T& value, int row, int column) {
      value = top + row >= start + column ? element(top + row, start + column) : 0;
    });
    for (int taken = 0; taken < across;) {
      const int ready = min(across, wait_for(down, across, taken));
      subtract_panels(taken, ready);
      taken = ready;
    }
    down == across ? tile.factor(n - top, stage.finished) : solve();
    tile.forget_addresses();
    tile.template for_each<false>([&](T value, int row, int column) {
      if (top + row < n && top + row >= start + column)
        a[std::size_t(start + column) * n + top + row] = value;
    });
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      done[down] = across + 1;
    }
  }
};

template <class T, int Side, int Slots>
__global__ void __launch_bounds__(Side* Side)
    tile_kernel(T* matrices, int n, unsigned count, int panels, unsigned* counters) {
  using Task = TileTask<T, Side, Slots>;
  __shared__ typename Task::Stage stage;
  if (threadIdx.x == 0) stage.word = atomicAdd(counters, 1);
  __syncthreads();
  const std::size_t matrix = stage.word % count;
  int below = stage.word / count;
  int across = 0;
  for (; below >= panels - across; ++across) below -= panels - across;
  Task{stage, matrices + matrix * n * n, n, across + below, across, counters + 1 + matrix * panels}.run();
}

template <class T, int Side, int Slots>
void launch_if(const Batch<T>& batch, int side, int panel, unsigned* counters) {
  if constexpr (Side * Slots * sizeof(T) <= 512) {
    if (side != Side || panel != Side * Slots) return;
    const int panels = (batch.n - 1) / panel + 1;
    cudaMemsetAsync(counters, 0, (1 + std::size_t{batch.count} * panels) * sizeof(unsigned), batch.stream);
    tile_kernel<T, Side, Slots><<<batch.count*(panels * (panels + 1) / 2), Side * Side, 0, batch.stream>>>(
        batch.matrices, batch.n, batch.count, panels, counters);
  }
}

}  // namespace

template <class T>
void factor_in_tiles(const Batch<T>& batch, int side, int panel, unsigned* counters) {
  launch_if<T, 8, 4>(batch, side, panel, counters);
  launch_if<T, 8, 8>(batch, side, panel, counters);
  launch_if<T, 16, 4>(batch, side, panel, counters);
  launch_if<T, 16, 8>(batch, side, panel, counters);
}

template void factor_in_tiles(const Batch<float>&, int, int, unsigned*);
template void factor_in_tiles(const Batch<double>&, int, int, unsigned*);

}  // namespace cholesky
