// What follows a search: the gather of edge features, or ICP's fit.
#include "plugins/registration/cuda/nearest.cuh"

namespace registration {
namespace {

constexpr int fit_threads = 512;
constexpr unsigned edges_per_block = 8192;

template <class T, int Width>
struct alignas(sizeof(T) * Width) Several {
  T values[Width];
};

// A block for some edges of one channel, and `Width` of them for a thread at a time. Scattered reads are
// several times quicker from shared memory than from the cache, so a channel that fits is `staged`.
template <int Width>
__global__ void gather_kernel(Search search, bool staged, float* __restrict__ edges) {
  extern __shared__ float channel[];
  const Clouds& clouds = search.queries;
  const float* values = clouds.row(blockIdx.z, blockIdx.y);
  if (staged) {
    for (int i = threadIdx.x; i < clouds.points; i += blockDim.x) channel[i] = values[i];
    __syncthreads();
    values = channel;
  }
  const unsigned k = search.k;
  const unsigned plane = clouds.points * k;
  float* const to = edges + (2 * std::size_t{blockIdx.z} * clouds.channels + blockIdx.y) * plane;
  const unsigned end = min(plane, (blockIdx.x + 1) * edges_per_block);
#pragma unroll 2
  for (unsigned edge = blockIdx.x * edges_per_block + threadIdx.x * Width; edge < end;
       edge += blockDim.x * Width) {
    const auto neighbours =
        *reinterpret_cast<const Several<int, Width>*>(search.result(blockIdx.z, 0) + edge);
    const float own = values[edge / k];
    Several<float, Width> differences;
    Several<float, Width> centres;
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      differences.values[i] = values[neighbours.values[i]] - own;
      centres.values[i] = own;
    }
    *reinterpret_cast<Several<float, Width>*>(to + edge) = differences;
    *reinterpret_cast<Several<float, Width>*>(to + std::size_t(clouds.channels) * plane + edge) = centres;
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
      const double sum = common::warp_sum<double>(matches.sums[i / 4][i % 4]);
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
  const Clouds& clouds = search.queries;
  const dim3 grid(common::ceil_div<unsigned>(clouds.points * search.k, edges_per_block), clouds.channels,
                  clouds.count);
  const bool staged = clouds.points <= static_cast<int>(edges_per_block);
  const auto kernel = search.k % 4 == 0 ? gather_kernel<4> : gather_kernel<1>;
  kernel<<<grid, max_block, staged ? clouds.points * sizeof(float) : 0, stream>>>(search, staged, edges);
}

void move_sources(const Alignment& alignment, bool start, cudaStream_t stream) {
  fit_kernel<<<alignment.sources.count, fit_threads, 0, stream>>>(alignment, start);
}

}  // namespace registration
