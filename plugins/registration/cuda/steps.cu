// What follows a search: the gather of edge features, or ICP's fit.
#include "plugins/registration/cuda/nearest.cuh"

namespace registration {
namespace {

constexpr int fit_threads = 512;

// A thread for each edge. Its channel's values stay in the cache, and the results stream past it.
__global__ void gather_kernel(Search search, float* __restrict__ edges) {
  const Clouds& clouds = search.queries;
  const unsigned plane = clouds.points * search.k;
  const unsigned edge = blockIdx.x * blockDim.x + threadIdx.x;
  if (edge >= plane) return;
  const int point = edge / search.k;
  const int neighbour = search.result(blockIdx.y, 0)[edge];
  float* to = edges + 2 * std::size_t{blockIdx.y} * clouds.channels * plane + edge;
#pragma unroll 8
  for (int channel = 0; channel < clouds.channels; ++channel, to += plane) {
    const float* values = clouds.row(blockIdx.y, channel);
    const float own = __ldg(values + point);
    __stcs(to, __ldg(values + neighbour) - own);
    __stcs(to + std::size_t(clouds.channels) * plane, own);
  }
}

// A block for each cloud. The sums are added in a fixed order.
__global__ void __launch_bounds__(fit_threads) fit_kernel(Alignment alignment, bool start) {
  __shared__ double parts[fit_threads / warp_lanes][16];
  __shared__ double pose[pose_numbers];
  const int cloud = blockIdx.x;
  double* const result = alignment.poses + cloud * pose_numbers;
  if (!start) {
    Matches matches;
    if (threadIdx.x < pose_numbers) pose[threadIdx.x] = result[threadIdx.x];
#pragma unroll 4
    for (int i = threadIdx.x; i < alignment.sources.points; i += fit_threads)
      alignment.add_match(cloud, i, matches);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      double sum = matches.sums[i / 4][i % 4];
      for (int offset = warp_lanes / 2; offset > 0; offset /= 2)
        sum += __shfl_xor_sync(whole_warp, sum, offset);
      if (threadIdx.x % warp_lanes == 0) parts[threadIdx.x / warp_lanes][i] = sum;
    }
    __syncthreads();
    if (threadIdx.x < warp_lanes) {
      double sum = 0;
      for (const auto& part : parts) sum += part[threadIdx.x % 16];
#pragma unroll
      for (int i = 0; i < 16; ++i) matches.sums[i / 4][i % 4] = __shfl_sync(whole_warp, sum, i);
      if (threadIdx.x == 0) fit_pose(matches, pose);
    }
  } else if (threadIdx.x == 0) {
    set_identity(pose);
  }
  __syncthreads();
  if (threadIdx.x < pose_numbers) result[threadIdx.x] = pose[threadIdx.x];
#pragma unroll 4
  for (int i = threadIdx.x; i < alignment.sources.points; i += fit_threads) alignment.move(cloud, i, pose);
}

}  // namespace

void gather_edges(const Search& search, float* edges, cudaStream_t stream) {
  const dim3 grid(common::ceil_div<std::size_t>(std::size_t(search.queries.points) * search.k, max_block),
                  search.queries.count);
  gather_kernel<<<grid, max_block, 0, stream>>>(search, edges);
}

void move_sources(const Alignment& alignment, bool start, cudaStream_t stream) {
  fit_kernel<<<alignment.sources.count, fit_threads, 0, stream>>>(alignment, start);
}

}  // namespace registration
