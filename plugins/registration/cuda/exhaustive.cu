// The brute-force searches, which try every target.
//
// Distances are sums of squared differences. The quicker form |a|^2 + |b|^2 - 2 a.b cancels, and then orders
// close neighbours wrongly. In every kernel here, blockIdx.y is the cloud.
#include <cuda_pipeline.h>

#include "plugins/registration/cuda/top_k.cuh"

namespace registration {
namespace {

// Targets whose distances a thread accumulates at once. TopK::consider takes as many.
constexpr int group_size = warp_lanes;
// The most blocks that share the targets of a block of queries in distance_kernel.
constexpr int max_target_splits = 64;

// Adds to `sums` the squared distances from a thread's `Queries` queries to a group of targets. `staged`
// points at the group in shared memory, where a target's channels are `pitch` apart. All lanes read the same
// addresses there, so each load is a broadcast.
template <int Queries>
__device__ __forceinline__ void accumulate_distances(const Clouds& queries,
                                                     const int (&query_indices)[Queries], const float* staged,
                                                     int pitch, float (&sums)[Queries][group_size]) {
  const float* values = queries.row(blockIdx.y, 0);
  // Few warps share a multiprocessor to hide latency, so each prefetches its queries' next channel.
  float prefetched[Queries];
#pragma unroll
  for (int q = 0; q < Queries; ++q) prefetched[q] = __ldg(values + query_indices[q]);
#pragma unroll 4
  for (int remaining = queries.channels; remaining > 0; --remaining, staged += pitch) {
    float query[Queries];
    // The last channel is prefetched twice, which stays within the cloud.
    values += remaining > 1 ? queries.points : 0;
#pragma unroll
    for (int q = 0; q < Queries; ++q) {
      query[q] = prefetched[q];
      prefetched[q] = __ldg(values + query_indices[q]);
    }
#pragma unroll
    for (int i = 0; i < group_size; i += 4) {
      const float4 loaded = *reinterpret_cast<const float4*>(staged + i);
      const float targets[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (int pair = 0; pair < 4 * Queries; ++pair) {
        const int q = pair / 4;
        const int target = pair % 4;
        const float difference = query[q] - targets[target];
        sums[q][i + target] += difference * difference;
      }
    }
  }
}

// The block starts to copy `tile` targets, from `first` on, into `staged` as [channel][target], and pads them
// at the cloud's end. `tile` is a power of two.
__device__ __forceinline__ void start_staging(const Clouds& targets, int first, int tile, float* staged) {
  const int log2_tile = common::lowest_bit(tile);
  const float* values = targets.row(blockIdx.y, 0);
#pragma unroll 4
  for (int i = threadIdx.x; i < targets.channels * tile; i += blockDim.x) {
    const int target = first + (i & (tile - 1));
    const int channel = i >> log2_tile;
    if (target < targets.points) {
      __pipeline_memcpy_async(staged + i, values + (channel * targets.points + target), sizeof(float));
    } else {
      staged[i] = padding_point().x;
    }
  }
  __pipeline_commit();
}

// Each thread waits for its own copies, and the barrier for everyone else's.
__device__ __forceinline__ void finish_staging() {
  __pipeline_wait_prior(0);
  __syncthreads();
}

// Brute-force k nearest neighbours with the selection fused in, so that no distance reaches global memory.
//
// - Capacity: that of TopK.
// - Queries: how many a thread owns; with 2, each load of targets serves twice the work.
// - Work: a block owns Queries * blockDim.x consecutive queries of one cloud, and goes through all its
//   targets, `tile` at a time. A thread's queries are blockDim.x apart, so that their loads coalesce. Warps
//   have no role of their own.
// - Memory: shared memory holds `buffers` (1 or 2) tiles as [channel][target], and then
//   [group_size][blockDim.x] spilled distances. The lists and a group's distances are in registers.
// - Synchronisation: finish_staging() publishes a tile. With two buffers, its barrier also shows that all
//   threads have left the other buffer, which is then refilled during the computation. With one buffer, a
//   second barrier comes before the refill. A thread reads only the distances that it spilled itself. Threads
//   past the last query repeat it, so that they reach every barrier.
template <int Capacity, int Queries>
__global__ void __launch_bounds__(max_block) fused_kernel(Search search, int tile, int buffers) {
  extern __shared__ float4 shared[];
  const auto buffer = [&](int index) {
    return reinterpret_cast<float*>(shared) + index * search.targets.channels * tile;
  };
  // Registers cannot be indexed at run time, so a thread reloads its candidates' distances from here.
  float* const spilled = buffer(buffers) + threadIdx.x;
  const int first_query = blockIdx.x * Queries * blockDim.x + threadIdx.x;
  int query_indices[Queries];
  TopK<Capacity> nearest[Queries];
#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    query_indices[q] = min(first_query + q * static_cast<int>(blockDim.x), search.queries.points - 1);
    nearest[q].clear(search.k);
  }

  // `current` alternates between two buffers, and stays 0 with one.
  for (int tile_start = 0, current = 0; tile_start < search.targets.points;
       tile_start += tile, current ^= buffers - 1) {
    // Get this tile, and with two buffers start on the next.
    float* const staged = buffer(current);
    if (tile_start == 0 || buffers == 1) {
      __syncthreads();
      start_staging(search.targets, tile_start, tile, staged);
    }
    finish_staging();
    if (buffers == 2 && tile_start + tile < search.targets.points)
      start_staging(search.targets, tile_start + tile, tile, buffer(1 - current));

    // Compute a group's distances, and merge them into the lists.
    const int tile_end = min(tile_start + tile, search.targets.points);
    for (int first = tile_start; first < tile_end; first += group_size) {
      float sums[Queries][group_size] = {};
      accumulate_distances(search.queries, query_indices, staged + first - tile_start, tile, sums);
#pragma unroll
      for (int q = 0; q < Queries; ++q) {
        const auto spill_distance = [&](int i) {
          if constexpr (Capacity > 1) spilled[i * blockDim.x] = sums[q][i];
          return sums[q][i];
        };
        const auto reload_distance = [&](int i) { return spilled[i * blockDim.x]; };
        nearest[q].consider(spill_distance, reload_distance, [&](int i) { return first + i; });
      }
    }
  }

#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    const bool in_cloud = query_indices[q] == first_query + q * blockDim.x;
    if (in_cloud) nearest[q].write(search.k, search.result(blockIdx.y, query_indices[q]));
  }
}

// The distance matrix is [cloud][target][query], so that a warp's consecutive queries coalesce.
__device__ std::size_t matrix_index(const Search& search, int target, int query) {
  return (std::size_t{blockIdx.y} * search.targets.points + target) * search.queries.points + query;
}

// The first half of the `matrix` variant: writes the squared distance of every query to every target.
//
// - Work: a block owns blockDim.x consecutive queries and every gridDim.z-th group of targets; a thread owns
//   a query.
// - Memory: shared memory holds one group as [channel][target]. The output is laid out by matrix_index().
// - Synchronisation: a barrier before the group is overwritten, and one after it is filled. Threads past the
//   last query repeat it, so that they reach both. Each element of the matrix has one writer.
__global__ void __launch_bounds__(max_block) distance_kernel(Search search, float* distances) {
  extern __shared__ float4 shared[];
  float* const staged = reinterpret_cast<float*>(shared);
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  const int query_indices[1] = {min(query, search.queries.points - 1)};
  for (int first = blockIdx.z * group_size; first < search.targets.points; first += gridDim.z * group_size) {
    __syncthreads();
    start_staging(search.targets, first, group_size, staged);
    finish_staging();
    float sums[1][group_size] = {};
    accumulate_distances(search.queries, query_indices, staged, group_size, sums);
#pragma unroll
    for (int i = 0; i < group_size; ++i) {
      const bool in_cloud = query == query_indices[0];
      if (in_cloud && first + i < search.targets.points)
        distances[matrix_index(search, first + i, query)] = sums[0][i];
    }
  }
}

// The second half of the `matrix` variant: selects each query's k least distances by insertion.
//
// - Capacity: that of TopK.
// - Work: a thread owns one query, and reads its distances to all targets. Blocks and warps share nothing.
// - Memory: the matrix is laid out by matrix_index(), and the list is in registers.
// - Synchronisation: none; the stream orders this kernel after distance_kernel.
template <int Capacity>
__global__ void __launch_bounds__(max_block)
    select_kernel(Search search, const float* __restrict__ distances) {
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= search.queries.points) return;
  TopK<Capacity> nearest;
  nearest.clear(search.k);
  for (int first = 0; first < search.targets.points; first += group_size) {
    const auto distance = [&](int i) {
      return first + i < search.targets.points ? distances[matrix_index(search, first + i, query)] : INFINITY;
    };
    nearest.consider(distance, distance, [&](int i) { return first + i; });
  }
  nearest.write(search.k, search.result(blockIdx.y, query));
}

dim3 grid_for(const Search& search, int queries_per_block, int target_splits = 1) {
  return dim3(common::ceil_div(search.queries.points, queries_per_block), search.queries.count,
              target_splits);
}

template <int Capacity>
auto fused_kernel_for(int queries_per_thread) {
  // Two lists of the largest capacity would not fit in the registers, and the space does not ask for them.
  if constexpr (Capacity < max_neighbours) {
    if (queries_per_thread == 2) return fused_kernel<Capacity, 2>;
  }
  return fused_kernel<Capacity, 1>;
}

}  // namespace

void write_distances(const Search& search, float* distances, cudaStream_t stream) {
  const int groups = common::ceil_div(search.targets.points, group_size);
  const dim3 grid = grid_for(search, max_block, min(groups, max_target_splits));
  const std::size_t shared_bytes = search.targets.channels * group_size * sizeof(float);
  distance_kernel<<<grid, max_block, shared_bytes, stream>>>(search, distances);
}

void select_nearest(const Search& search, const float* distances, int block, cudaStream_t stream) {
  dispatch_capacity(search.k, [&](auto capacity) {
    select_kernel<capacity()><<<grid_for(search, block), block, 0, stream>>>(search, distances);
  });
}

void search_fused(const Search& search, int block, int queries_per_thread, int tile, int buffers,
                  cudaStream_t stream) {
  const int tile_floats = search.targets.channels * tile;
  const int spilled_floats = group_size * block;
  const std::size_t shared_bytes = (buffers * tile_floats + spilled_floats) * sizeof(float);
  const dim3 grid = grid_for(search, block * queries_per_thread);
  dispatch_capacity(search.k, [&](auto capacity) {
    const auto kernel = fused_kernel_for<capacity()>(queries_per_thread);
    kernel<<<grid, block, shared_bytes, stream>>>(search, tile, buffers);
  });
}

}  // namespace registration
