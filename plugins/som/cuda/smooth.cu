// The batch map's update: each unit becomes the neighbourhood-weighted sum of all units' sums, divided by the
// same weighted sum of their counts.
#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int warp_units = 8;
constexpr int lane_features = feature_tile / warp_lanes;
constexpr int min_warps = 4;
constexpr int max_warps = 8;
constexpr int min_resident_blocks = 2;
constexpr int round_sources = 64;  // The source units whose weights are in shared memory at a time.
constexpr int max_narrow_features = 2 * warp_lanes;  // Up to here, a lane takes one feature.

struct PassArguments {
  Map map;
  Neighbourhood neighbourhood;
  Pass pass;
  const int* occupied;  // As `list_occupied_kernel` writes it.
  int features;
  const float* input;
  float* output;
  const float* totals;  // To divide by, in the pass that writes the codebook; else null.
};

// Lists the units that have samples: a stream compaction by warp ballot.
//
// Work: a block is one warp and owns one row of the map; a lane owns every 32nd column.
// Memory: `occupied` is [row][column], where each row starts with the columns of its occupied units, in
// order. The length of each row's list follows, after all the rows.
// Synchronisation: the ballot tells each lane how many lanes before it write, which is its place in the list.
__global__ void list_occupied_kernel(Map map, const float* counts, int* occupied) {
  int listed = 0;
  for (int first = 0; first < map.columns; first += warp_lanes) {
    const int column = first + threadIdx.x;
    const bool has_samples = column < map.columns && counts[blockIdx.x * map.columns + column] > 0;
    const unsigned writers = __ballot_sync(whole_warp, has_samples);
    if (has_samples) {
      const unsigned earlier_lanes = (1U << threadIdx.x) - 1;
      occupied[blockIdx.x * map.columns + listed + __popc(writers & earlier_lanes)] = column;
    }
    listed += __popc(writers);
  }
  if (threadIdx.x == 0) occupied[map.units() + blockIdx.x] = listed;
}

// One pass of the update: output[target] is the sum over sources of weight(target, source) * input[source].
// That is a matrix product whose left factor is computed as it is needed. Sources without samples are left
// out, except in the pass along a column, whose input is already spread along the rows.
//
//   Width  The features that a lane owns, 32 apart.
//
// Work: the targets lie along a line, which is a column of the map in the pass along a column, and else a
// row. A block owns a tile of one line for 32 * Width features; the grid is tiles, lines and features. A warp
// owns 8 of the tile's targets, and a lane keeps their sums for its features in registers. Sources are taken
// in rounds of two phases:
//   1. The block computes every source's weight for every target, and prefetches the sources' inputs into L2.
//   2. Unless all weights are zero, each warp adds the weighted inputs to its sums.
//
// Memory: input and output are row-major by unit, with `sums_pitch`; only the codebook has no padding. Lanes
// past the last feature read on into whatever follows, and store nothing. Shared memory has the weights as
// [source][target], from which a warp reads its eight as two broadcast vectors.
//
// Synchronisation: one barrier keeps phase 1 from overwriting the weights of the round before. A second,
// which also votes on whether any weight is positive, publishes the new ones. Loop bounds and skips are the
// same for the whole block, so all threads reach both. A pass never writes the array that it reads, and
// blocks write different outputs.
template <int Width>
__global__ void __launch_bounds__(max_warps* warp_lanes, min_resident_blocks)
    smooth_kernel(PassArguments args) {
  __shared__ float4 weights[round_sources][max_warps * warp_units / 4];
  __shared__ std::size_t source_offsets[round_sources];
  const Map& map = args.map;
  const bool along_column = args.pass == Pass::along_column;
  const int line = blockIdx.y;
  const int length = map.line_length(args.pass);
  const int tile = blockDim.x / warp_lanes * warp_units;
  const int warp = threadIdx.x / warp_lanes;
  const int feature = blockIdx.z * Width * warp_lanes + threadIdx.x % warp_lanes;
  const auto weight_at = [&](int row, int dx, int dy) {
    return args.neighbourhood.weight<float>(map.squared_distance(row, dx, dy));
  };

  float sums[warp_units][Width] = {};
  const bool whole_map = args.pass == Pass::whole_map;
  const int first_line = whole_map ? 0 : line;
  const int end_line = whole_map ? map.rows : line + 1;
  for (int source_line = first_line; source_line < end_line; ++source_line) {
    if (whole_map && weight_at(line, 0, source_line - line) == 0) continue;
    int sources = map.rows;
    if (!along_column) sources = args.occupied[map.units() + source_line];
    for (int first = 0; first < sources; first += round_sources) {
      const int count = min(round_sources, sources - first);

      // Phase 1. There are four threads for each target, and each takes every fourth source.
      constexpr int threads_per_target = warp_lanes / warp_units;
      const unsigned in_tile = threadIdx.x % tile;
      const int target = blockIdx.x * tile + in_tile;
      bool any_weight = false;
      __syncthreads();
      for (int k = threadIdx.x / tile; k < count; k += threads_per_target) {
        const int source = along_column ? first + k : args.occupied[source_line * map.columns + first + k];
        float weight = 0;
        if (target < length) {
          if (along_column) {
            weight = weight_at(target, 0, source - target);
          } else {
            weight = weight_at(line, source - target, source_line - line);
          }
        }
        reinterpret_cast<float*>(weights[k])[in_tile] = weight;
        any_weight = any_weight || weight > 0;
        const int source_unit =
            along_column ? source * map.columns + line : source_line * map.columns + source;
        const std::size_t offset = source_unit * sums_pitch(args.features);
        if (in_tile == 0) source_offsets[k] = offset;
        if (in_tile < Width) {
          const float* cache_line = args.input + offset + (blockIdx.z * Width + in_tile) * warp_lanes;
          asm volatile("prefetch.global.L2 [%0];" ::"l"(cache_line));
        }
      }
      if (__syncthreads_or(any_weight) == 0) continue;

      // Phase 2.
#pragma unroll 4
      for (int k = 0; k < count; ++k) {
        const float* input = args.input + source_offsets[k] + feature;
        const float4 low = weights[k][2 * warp];
        const float4 high = weights[k][2 * warp + 1];
        const float weight[warp_units] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int j = 0; j < Width; ++j) {
          const float value = __ldg(input + j * warp_lanes);
#pragma unroll
          for (int i = 0; i < warp_units; ++i) sums[i][j] += weight[i] * value;
        }
      }
    }
  }

  const std::size_t pitch = args.totals != nullptr ? args.features : sums_pitch(args.features);
#pragma unroll
  for (int i = 0; i < warp_units; ++i) {
    const int target = blockIdx.x * tile + warp * warp_units + i;
    if (target >= length) break;
    const std::size_t unit = map.unit_on_line(args.pass, line, target);
    float total = 1;
    if (args.totals != nullptr) total = args.totals[unit];
    if (total < min_total_weight) continue;
    const float scale = 1 / total;
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (feature + j * warp_lanes < args.features)
        args.output[unit * pitch + feature + j * warp_lanes] = scale * sums[i][j];
    }
  }
}

// The warps of a block that leave the fewest idle along a line, but at least `min_warps` if the line is that
// long.
int warps_for(int length) {
  const int needed = common::ceil_div(length, warp_units);
  int best = min(needed, max_warps);
  for (int warps = best; warps >= min_warps; --warps) {
    if (common::round_up(needed, warps) < common::round_up(needed, best)) best = warps;
  }
  return best;
}

template <int Width>
void launch_pass(const PassArguments& args, cudaStream_t stream) {
  const int length = args.map.line_length(args.pass);
  const int warps = warps_for(length);
  const int tiles = common::ceil_div(length, warps * warp_units);
  const dim3 grid(tiles, args.map.line_count(args.pass), common::ceil_div(args.features, Width * warp_lanes));
  smooth_kernel<Width><<<grid, warps * warp_lanes, 0, stream>>>(args);
}

void run_pass(const PassArguments& args, cudaStream_t stream) {
  if (args.features <= max_narrow_features) {
    launch_pass<1>(args, stream);
  } else {
    launch_pass<lane_features>(args, stream);
  }
}

// Does the work of a pass over the whole map as one along the rows, into `row_sums`, and one along the
// columns.
void run_separated(const PassArguments& whole, float* row_sums, cudaStream_t stream) {
  PassArguments rows = whole;
  rows.pass = Pass::along_row;
  rows.output = row_sums;
  rows.totals = nullptr;
  run_pass(rows, stream);

  PassArguments columns = whole;
  columns.pass = Pass::along_column;
  columns.input = row_sums;
  run_pass(columns, stream);
}

}  // namespace

void smooth(const Smoothing& smoothing, cudaStream_t stream) {
  const Map& map = smoothing.map;
  list_occupied_kernel<<<map.rows, warp_lanes, 0, stream>>>(map, smoothing.counts, smoothing.occupied);

  // The counts are smoothed first, as a single feature, to give the totals that the sums are divided by.
  const PassArguments counts{.map = map,
                             .neighbourhood = smoothing.neighbourhood,
                             .pass = Pass::whole_map,
                             .occupied = smoothing.occupied,
                             .features = 1,
                             .input = smoothing.counts,
                             .output = smoothing.totals,
                             .totals = nullptr};
  PassArguments sums = counts;
  sums.features = smoothing.features;
  sums.input = smoothing.sums;
  sums.output = smoothing.codebook;
  sums.totals = smoothing.totals;

  if (smoothing.row_sums == nullptr) {
    run_pass(counts, stream);
    run_pass(sums, stream);
  } else {
    float* row_counts = smoothing.totals + map.units();
    run_separated(counts, row_counts, stream);
    run_separated(sums, smoothing.row_sums, stream);
  }
}

}  // namespace som
