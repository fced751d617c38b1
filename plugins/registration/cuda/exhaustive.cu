// The searches that try every target. Distances are sums of squared differences: the quicker form with a dot
// product cancels, and then orders close neighbours wrongly.
#include <cuda_pipeline.h>

#include "plugins/registration/cuda/nearest.cuh"

namespace registration {
namespace {

// Of `Queries` queries to 32 targets that are staged by channel, `pitch` apart.
template <int Queries>
__device__ __forceinline__ void measure(const Clouds& queries, const int (&own)[Queries], const float* staged,
                                        int pitch, float (&sums)[Queries][warp_lanes]) {
  const float* values = queries.row(blockIdx.y, 0);
  // Few warps share a multiprocessor, so each loads a channel ahead.
  float next[Queries];
#pragma unroll
  for (int q = 0; q < Queries; ++q) next[q] = __ldg(values + own[q]);
#pragma unroll 4
  for (int left = queries.channels; left > 0; --left, staged += pitch) {
    float query[Queries];
    values += left > 1 ? queries.points : 0;
#pragma unroll
    for (int q = 0; q < Queries; ++q) {
      query[q] = next[q];
      next[q] = __ldg(values + own[q]);
    }
#pragma unroll
    for (int i = 0; i < warp_lanes; i += 4) {
      const float4 four = *reinterpret_cast<const float4*>(staged + i);
      const float targets[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int j = 0; j < 4 * Queries; ++j) {
        const float difference = query[j / 4] - targets[j % 4];
        sums[j / 4][i + j % 4] += difference * difference;
      }
    }
  }
}

// Starts the copy, which await_staged() ends.
__device__ __forceinline__ void stage(const Clouds& targets, int first, int tile, float* staged) {
  const int shift = __ffs(tile) - 1;
  const float* values = targets.row(blockIdx.y, 0);
#pragma unroll 4
  for (int i = threadIdx.x; i < targets.channels * tile; i += blockDim.x) {
    const int target = first + (i & (tile - 1));
    if (target < targets.points) {
      __pipeline_memcpy_async(staged + i, values + ((i >> shift) * targets.points + target), sizeof(float));
    } else {
      staged[i] = padding_point().x;
    }
  }
  __pipeline_commit();
}

__device__ __forceinline__ void await_staged() {
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <int Ranks, int Queries>
__global__ void __launch_bounds__(max_block) fused_kernel(Search search, int tile, int buffers) {
  extern __shared__ float4 shared[];
  const auto buffer = [&](int index) {
    return reinterpret_cast<float*>(shared) + index * search.targets.channels * tile;
  };
  // Registers cannot be indexed, so a thread reads the distances that it wants from here.
  float* const parked = buffer(buffers) + threadIdx.x;
  const int first_query = blockIdx.x * Queries * blockDim.x + threadIdx.x;
  int own[Queries];
  Nearest<Ranks> nearest[Queries];
#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    own[q] = min(first_query + q * static_cast<int>(blockDim.x), search.queries.points - 1);
    nearest[q].clear(search.k);
  }
  for (int start = 0, current = 0; start < search.targets.points; start += tile, current ^= buffers - 1) {
    float* const staged = buffer(current);
    if (start == 0 || buffers == 1) {
      __syncthreads();
      stage(search.targets, start, tile, staged);
    }
    await_staged();
    if (buffers == 2 && start + tile < search.targets.points)
      stage(search.targets, start + tile, tile, buffer(1 - current));
    for (int first = start; first < min(start + tile, search.targets.points); first += warp_lanes) {
      float sums[Queries][warp_lanes] = {};
      measure(search.queries, own, staged + first - start, tile, sums);
#pragma unroll
      for (int q = 0; q < Queries; ++q) {
        nearest[q].offer([&](int i) { return Ranks == 1 ? sums[q][i] : parked[i * blockDim.x] = sums[q][i]; },
                         [&](int i) { return parked[i * blockDim.x]; }, [&](int i) { return first + i; });
      }
    }
  }
#pragma unroll
  for (int q = 0; q < Queries; ++q) {
    if (own[q] == first_query + q * blockDim.x) nearest[q].write(search.k, search.result(blockIdx.y, own[q]));
  }
}

// By cloud, target and query.
__device__ std::size_t matrix_place(const Search& search, int target, int query) {
  return (std::size_t{blockIdx.y} * search.targets.points + target) * search.queries.points + query;
}

__global__ void __launch_bounds__(max_block) distance_kernel(Search search, float* distances) {
  extern __shared__ float4 shared[];
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  const int own[1] = {min(query, search.queries.points - 1)};
  for (int first = blockIdx.z * warp_lanes; first < search.targets.points; first += gridDim.z * warp_lanes) {
    __syncthreads();
    stage(search.targets, first, warp_lanes, reinterpret_cast<float*>(shared));
    await_staged();
    float sums[1][warp_lanes] = {};
    measure(search.queries, own, reinterpret_cast<float*>(shared), warp_lanes, sums);
#pragma unroll
    for (int i = 0; i < warp_lanes; ++i) {
      if (query == own[0] && first + i < search.targets.points)
        distances[matrix_place(search, first + i, query)] = sums[0][i];
    }
  }
}

template <int Ranks>
__global__ void __launch_bounds__(max_block)
    select_kernel(Search search, const float* __restrict__ distances) {
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= search.queries.points) return;
  Nearest<Ranks> nearest;
  nearest.clear(search.k);
  for (int first = 0; first < search.targets.points; first += warp_lanes) {
    const auto distance = [&](int i) {
      return first + i < search.targets.points ? distances[matrix_place(search, first + i, query)] : INFINITY;
    };
    nearest.offer(distance, distance, [&](int i) { return first + i; });
  }
  nearest.write(search.k, search.result(blockIdx.y, query));
}

dim3 grid_for(const Search& search, int queries_per_block, int depth = 1) {
  return dim3(common::ceil_div(search.queries.points, queries_per_block), search.queries.count, depth);
}

}  // namespace

void write_distances(const Search& search, float* distances, cudaStream_t stream) {
  const dim3 grid = grid_for(search, max_block, min(64, common::ceil_div(search.targets.points, warp_lanes)));
  distance_kernel<<<grid, max_block, search.targets.channels * warp_lanes * sizeof(float), stream>>>(
      search, distances);
}

void select_nearest(const Search& search, const float* distances, int block, cudaStream_t stream) {
  with_ranks(search.k, [&](auto ranks) {
    select_kernel<ranks()><<<grid_for(search, block), block, 0, stream>>>(search, distances);
  });
}

void search_fused(const Search& search, int block, int queries_per_thread, int tile, int buffers,
                  cudaStream_t stream) {
  const std::size_t bytes = (buffers * search.targets.channels * tile + warp_lanes * block) * sizeof(float);
  with_ranks(search.k, [&](auto ranks) {
    // Two lists of the most ranks would not fit in the registers.
    const auto kernel = queries_per_thread == 1 ? fused_kernel<ranks(), 1>
                                                : fused_kernel<ranks(), (ranks() < max_neighbours ? 2 : 1)>;
    kernel<<<grid_for(search, block * queries_per_thread), block, bytes, stream>>>(search, tile, buffers);
  });
}

}  // namespace registration
