// Spreads the units' sums over their neighbourhoods: a matrix product whose left factor is computed as it is
// needed, and which leaves out the units without samples.
#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int warp_units = 8;  // A warp makes one slab of 8 units.
constexpr int lane_features = slab_features / warp_lanes;
constexpr int max_warps = 8;
constexpr int round_sources = 64;

struct PassArguments {
  Map map;
  Neighbourhood neighbourhood;
  Pass pass;
  const int* occupied;  // For each row of the map: the columns of its units with samples. Then how many.
  int features;
  const float* from;
  float* to;
  const float* totals;  // To divide by, in the pass that writes the codebook; else null.
};

// A warp for each row of the map.
__global__ void list_kernel(Map map, const float* counts, int* occupied) {
  int listed = 0;
  for (int first = 0; first < map.columns; first += warp_lanes) {
    const int column = first + threadIdx.x;
    const bool has_samples = column < map.columns && counts[blockIdx.x * map.columns + column] > 0;
    const unsigned those = __ballot_sync(whole_warp, has_samples);
    if (has_samples)
      occupied[blockIdx.x * map.columns + listed + __popc(those & ((1U << threadIdx.x) - 1))] = column;
    listed += __popc(those);
  }
  if (threadIdx.x == 0) occupied[map.units() + blockIdx.x] = listed;
}

// `Width` features for each lane. The grid is tiles of a line, lines, and slabs.
template <int Width>
__global__ void __launch_bounds__(max_warps* warp_lanes, 2) pass_kernel(PassArguments job) {
  __shared__ float4 weights[round_sources][max_warps * warp_units / 4];
  __shared__ std::size_t sources[round_sources];
  const Map& map = job.map;
  const bool down = job.pass == Pass::along_column;
  const int line = blockIdx.y;
  const int length = down ? map.rows : map.columns;
  const int tile = blockDim.x / warp_lanes * warp_units;
  const int warp = threadIdx.x / warp_lanes;
  const int feature = blockIdx.z * Width * warp_lanes + threadIdx.x % warp_lanes;
  const auto weight = [&](int row, int dx, int dy) {
    return job.neighbourhood.weight<float>(map.squared_distance(row, dx, dy));
  };

  float sums[warp_units][Width] = {};
  const bool whole_map = job.pass == Pass::whole_map;
  for (int other = whole_map ? 0 : line; other < (whole_map ? map.rows : line + 1); ++other) {
    if (whole_map && weight(line, 0, other - line) == 0) continue;
    const int listed = down ? map.rows : job.occupied[map.units() + other];
    for (int first = 0; first < listed; first += round_sources) {
      const int count = min(round_sources, listed - first);
      const int own = blockIdx.x * tile + threadIdx.x % tile;
      bool pulls = false;
      __syncthreads();
      for (int k = threadIdx.x / tile; k < count; k += warp_lanes / warp_units) {
        const int at = down ? first + k : job.occupied[other * map.columns + first + k];
        const float pull = own >= length ? 0
                           : down        ? weight(own, 0, at - own)
                                         : weight(line, at - own, other - line);
        reinterpret_cast<float*>(weights[k])[threadIdx.x % tile] = pull;
        pulls = pulls || pull > 0;
        const std::size_t source =
            (down ? at * map.columns + line : other * map.columns + at) * sums_pitch(job.features);
        if (threadIdx.x % tile == 0) sources[k] = source;
        if (threadIdx.x % tile < Width)
          asm volatile("prefetch.global.L2 [%0];" ::"l"(
              job.from + source + (blockIdx.z * Width + threadIdx.x % tile) * warp_lanes));
      }
      if (__syncthreads_or(pulls) == 0) continue;
#pragma unroll 4
      for (int k = 0; k < count; ++k) {
        const float* from = job.from + sources[k] + feature;
        const float4 low = weights[k][2 * warp];
        const float4 high = weights[k][2 * warp + 1];
        const float pull[warp_units] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int j = 0; j < Width; ++j) {
          const float value = __ldg(from + j * warp_lanes);
#pragma unroll
          for (int i = 0; i < warp_units; ++i) sums[i][j] += pull[i] * value;
        }
      }
    }
  }

  const std::size_t pitch = job.totals != nullptr ? job.features : sums_pitch(job.features);
#pragma unroll
  for (int i = 0; i < warp_units; ++i) {
    const int own = blockIdx.x * tile + warp * warp_units + i;
    if (own >= length) break;
    const std::size_t unit = down ? own * map.columns + line : line * map.columns + own;
    const float total = job.totals != nullptr ? job.totals[unit] : 1;
    if (total < least_total_weight) continue;
    const float scale = 1 / total;
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (feature + j * warp_lanes < job.features)
        job.to[unit * pitch + feature + j * warp_lanes] = scale * sums[i][j];
    }
  }
}

// The number of warps that leaves the fewest idle, but at least four if the line is that long.
int warps_for(int length) {
  const int needed = common::ceil_div(length, warp_units);
  int best = min(needed, max_warps);
  for (int warps = best; warps >= 4; --warps) {
    if (common::round_up(needed, warps) < common::round_up(needed, best)) best = warps;
  }
  return best;
}

void run_pass(const PassArguments& job, cudaStream_t stream) {
  const bool down = job.pass == Pass::along_column;
  const int length = down ? job.map.rows : job.map.columns;
  const int warps = warps_for(length);
  const bool narrow = job.features <= 2 * warp_lanes;
  const dim3 grid(common::ceil_div(length, warps * warp_units), down ? job.map.columns : job.map.rows,
                  common::ceil_div(job.features, narrow ? warp_lanes : slab_features));
  (narrow ? pass_kernel<1> : pass_kernel<lane_features>)<<<grid, warps * warp_lanes, 0, stream>>>(job);
}

}  // namespace

void smooth(const Smoothing& all, cudaStream_t stream) {
  list_kernel<<<all.map.rows, warp_lanes, 0, stream>>>(all.map, all.counts, all.occupied);
  const auto spread = [&](int features, const float* from, float* between, float* to, const float* totals) {
    const auto run = [&](Pass pass, const float* in, float* out, const float* divisors) {
      run_pass({all.map, all.neighbourhood, pass, all.occupied, features, in, out, divisors}, stream);
    };
    if (all.between == nullptr) return run(Pass::whole_map, from, to, totals);
    run(Pass::along_row, from, between, nullptr);
    run(Pass::along_column, between, to, totals);
  };
  spread(1, all.counts, all.totals + all.map.units(), all.totals, nullptr);
  spread(all.features, all.sums, all.between, all.codebook, all.totals);
}

}  // namespace som
