// What follows a search: the gather of edge features, or ICP's fit.
#include "plugins/registration/cuda/top_k.cuh"

namespace registration {
namespace {

constexpr int fit_threads = 512;
constexpr unsigned edges_per_block = 8192;
// A longer channel would cost a block more loads to stage than it has edges to gather.
constexpr int max_staged_points = edges_per_block;

// Loaded and stored with one instruction.
template <class T, int Width>
struct alignas(sizeof(T) * Width) AlignedArray {
  T values[Width];
};

// Writes the edge features (neighbour - point, point) of Wang et al., "Dynamic graph CNN for learning on
// point clouds", ACM TOG 38, 2019. An edge is a (point, rank) pair, numbered point * k + rank.
//
// - Width: the edges that a thread loads and stores at once. It divides k, so they are aligned and of one
//   point.
// - Work: a block owns edges_per_block consecutive edges of the channel blockIdx.y of the cloud blockIdx.z.
//   Its threads stride through them, `Width` each, so that a warp's stores coalesce.
// - Memory: `edges` is [cloud][2 * channels][edge], the differences first. Scattered reads are several times
//   quicker from shared memory than from the cache, so with `staged` the block first copies the channel
//   there.
// - Synchronisation: one barrier after that copy; `staged` is the same for all threads. Each output has one
//   writer.
template <int Width>
__global__ void gather_kernel(Search search, bool staged, float* __restrict__ edges) {
  extern __shared__ float staged_channel[];
  const Clouds& clouds = search.queries;
  const float* values = clouds.row(blockIdx.z, blockIdx.y);
  if (staged) {
    for (int i = threadIdx.x; i < clouds.points; i += blockDim.x) staged_channel[i] = values[i];
    __syncthreads();
    values = staged_channel;
  }

  using Indices = AlignedArray<int, Width>;
  using Features = AlignedArray<float, Width>;
  const unsigned k = search.k;
  const unsigned edge_count = clouds.points * k;
  float* const output = edges + (2 * std::size_t{blockIdx.z} * clouds.channels + blockIdx.y) * edge_count;
  const unsigned end = min(edge_count, (blockIdx.x + 1) * edges_per_block);
  const unsigned first = blockIdx.x * edges_per_block + threadIdx.x * Width;
#pragma unroll 2
  for (unsigned edge = first; edge < end; edge += blockDim.x * Width) {
    const Indices neighbours = *reinterpret_cast<const Indices*>(search.result(blockIdx.z, 0) + edge);
    const float centre = values[edge / k];
    Features differences;
    Features centres;
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      differences.values[i] = values[neighbours.values[i]] - centre;
      centres.values[i] = centre;
    }
    *reinterpret_cast<Features*>(output + edge) = differences;
    *reinterpret_cast<Features*>(output + std::size_t(clouds.channels) * edge_count + edge) = centres;
  }
}

// The second half of an iteration of point-to-point ICP: fits each cloud's pose to its matches by Horn's
// method (see fit.hpp), and moves the sources by it. At the `start` there are no matches, and the pose is the
// identity.
//
// - Work: a block owns a cloud, and a thread every 512th of its points. Thread 0 solves for the pose.
// - Memory: shared memory holds each warp's MatchSums, and the pose. All sums are doubles, added in a fixed
//   order without atomics, so that the result repeats exactly.
// - Synchronisation: the first barrier publishes the warps' sums and the old pose, which stays if there are
//   too few matches. The second publishes the new pose. A thread overwrites only the moved points that it has
//   read itself.
__global__ void __launch_bounds__(fit_threads) fit_kernel(Alignment alignment, bool start) {
  __shared__ double warp_sums[fit_threads / warp_lanes][MatchSums::size];
  __shared__ double pose[pose_size];
  const int cloud = blockIdx.x;
  double* const stored_pose = alignment.poses + cloud * pose_size;
  if (!start) {
    // Sum the matches in each thread, and then over each warp.
    MatchSums matches;
    if (threadIdx.x < pose_size) pose[threadIdx.x] = stored_pose[threadIdx.x];
#pragma unroll 4
    for (int i = threadIdx.x; i < alignment.sources.points; i += fit_threads)
      alignment.add_match(cloud, i, matches);
#pragma unroll
    for (int i = 0; i < MatchSums::size; ++i) {
      const double sum = common::warp_sum(matches[i]);
      if (threadIdx.x % warp_lanes == 0) warp_sums[threadIdx.x / warp_lanes][i] = sum;
    }
    __syncthreads();

    // In the first warp, lane i sums element i over the warps, and shuffles bring all 16 to thread 0.
    if (threadIdx.x < warp_lanes) {
      double sum = 0;
      for (const auto& of_warp : warp_sums) sum += of_warp[threadIdx.x % MatchSums::size];
#pragma unroll
      for (int i = 0; i < MatchSums::size; ++i) matches[i] = __shfl_sync(whole_warp, sum, i);
      if (threadIdx.x == 0) fit_pose(matches, pose);
    }
  } else if (threadIdx.x == 0) {
    set_identity(pose);
  }
  __syncthreads();

  // Store the pose, and move the sources for the next search.
  if (threadIdx.x < pose_size) {
    stored_pose[threadIdx.x] = pose[threadIdx.x];
    alignment.record(cloud, threadIdx.x, pose[threadIdx.x]);
  }
#pragma unroll 4
  for (int i = threadIdx.x; i < alignment.sources.points; i += fit_threads) alignment.move(cloud, i, pose);
}

}  // namespace

void gather_edges(const Search& search, float* edges, cudaStream_t stream) {
  const Clouds& clouds = search.queries;
  const unsigned edge_count = clouds.points * search.k;
  const dim3 grid(common::ceil_div(edge_count, edges_per_block), clouds.channels, clouds.count);
  const bool staged = clouds.points <= max_staged_points;
  const std::size_t shared_bytes = staged ? clouds.points * sizeof(float) : 0;
  const auto kernel = search.k % 4 == 0 ? gather_kernel<4> : gather_kernel<1>;
  kernel<<<grid, max_block, shared_bytes, stream>>>(search, staged, edges);
}

void move_sources(const Alignment& alignment, bool start, cudaStream_t stream) {
  fit_kernel<<<alignment.sources.count, fit_threads, 0, stream>>>(alignment, start);
}

}  // namespace registration
