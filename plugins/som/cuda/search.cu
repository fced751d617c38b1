// Scores every unit for every sample, and keeps one Group for each 32 scores.
#include <cuda_fp16.h>

#include "plugins/som/cuda/device.cuh"
#include "plugins/som/cuda/tensor_cores.cuh"

namespace som {
namespace {

constexpr int warp_tile = 64;               // A warp multiplies so many samples by as many units,
constexpr int m_tiles = warp_tile / mma_m;  // as m_tiles x n_tiles results of an mma.
constexpr int n_tiles = warp_tile / mma_n;
constexpr int stages = 3;      // Of the pipeline from global to shared memory.
constexpr int band_tiles = 8;  // Blocks that run together share so many tiles of samples, which stay in L2.

constexpr int group_threads = 128;
constexpr int groups_per_thread = 4;  // They fill one 32-byte sector.

// A warp for each warp tile of the block's tile.
template <int Samples, int Units>
constexpr int block_threads = (Samples / warp_tile) * (Units / warp_tile) * warp_lanes;

// A lane's share of a warp tile's dot products.
using Accumulators = float[m_tiles][n_tiles][4];

// Turns a warp tile's dot products into scores, and stores two groups for each of its samples.
//
// Quad r holds samples r, r + 8, and so on. Of a sample's 32 scores in a group, each of the quad's lanes has
// two in every eight. Two butterfly shuffles within the quad therefore give the group's minimum, and two more
// its mask.
__device__ __forceinline__ void store_groups(const Search& search, const Accumulators& products,
                                             int first_sample, int first_unit) {
  constexpr int lane_samples = warp_tile / warp_quads;
  constexpr int lane_scores = group_units / quad_lanes;
  constexpr int warp_groups = warp_tile / group_units;
  constexpr int group_n_tiles = group_units / mma_n;
  const int lane = threadIdx.x % warp_lanes;
  const float factor = score_factor(*search.statistics);

  float squared_norms[n_tiles][2];
#pragma unroll
  for (int n = 0; n < n_tiles; ++n) {
    const float* of_tile = search.units.squared_norms + first_unit + mma_n * n;
    const float2 pair = reinterpret_cast<const float2*>(of_tile)[lane % quad_lanes];
    squared_norms[n][0] = pair.x;
    squared_norms[n][1] = pair.y;
  }
  float margins[lane_samples];
#pragma unroll
  for (int row = 0; row < lane_samples; ++row)
    margins[row] = margin_of(search, first_sample + warp_quads * row + lane / quad_lanes);

#pragma unroll
  for (int row = 0; row < lane_samples; ++row) {
    const int m = row / 2;
    const int first_accumulator = row % 2 * 2;
    Group result{};
#pragma unroll
    for (int group = 0; group < warp_groups; ++group) {
      float scores[lane_scores];
      float min_score = INFINITY;
#pragma unroll
      for (int i = 0; i < lane_scores; ++i) {
        const int n = group_n_tiles * group + i / 2;
        const int column = i % 2;
        scores[i] = factor * products[m][n][first_accumulator + column] + squared_norms[n][column];
        min_score = fminf(min_score, scores[i]);
      }
      min_score = fminf(min_score, __shfl_xor_sync(whole_warp, min_score, 1));
      min_score = fminf(min_score, __shfl_xor_sync(whole_warp, min_score, 2));

      // The bits are set as for the quad's first lane, and then shifted to this lane's columns.
      unsigned candidates = 0;
#pragma unroll
      for (int i = 0; i < lane_scores; ++i)
        candidates |= scores[i] <= min_score + margins[row] ? 1U << (i / 2 * mma_n + i % 2) : 0;
      candidates <<= 2 * (lane % quad_lanes);
      candidates |= __shfl_xor_sync(whole_warp, candidates, 1);
      candidates |= __shfl_xor_sync(whole_warp, candidates, 2);
      if (lane % quad_lanes == group) result = {.min_score = min_score, .candidates = candidates};
    }
    const std::size_t sample = first_sample + warp_quads * row + lane / quad_lanes;
    if (lane % quad_lanes < warp_groups)
      search.groups[sample * search.groups_per_sample() + first_unit / group_units + lane % quad_lanes] =
          result;
  }
}

struct TileOrigin {
  int sample;
  int unit;
};

// Blocks go through the tiles in bands of `band_tiles` tiles of samples, and through a band by samples first.
template <int Samples, int Units>
__device__ __forceinline__ TileOrigin tile_of_block(const Search& search) {
  const int blocks_per_band = band_tiles * (search.units.padded_rows() / Units);
  const int band = blockIdx.x / blocks_per_band;
  const int in_band = blockIdx.x % blocks_per_band;
  const int sample_tiles = search.samples.padded_rows() / Samples;
  const int band_height = min(band_tiles, sample_tiles - band * band_tiles);
  return {.sample = (band * band_tiles + in_band % band_height) * Samples,
          .unit = in_band / band_height * Units};
}

// Multiplies the packed samples by the packed units on tensor cores, and reduces the products to groups while
// they are still in registers. The main loop is a multistage pipelined GEMM, as CUTLASS's "Efficient GEMM in
// CUDA" describes it.
//
//   Samples, Units  The block's tile of the product: 128 or 256 each.
//   Depth           The features of one step, which is what one stage of the pipeline holds: 32 or 64.
//
// Work: a block owns one tile, a warp 64 x 64 of it, and a lane 128 of those products. A step is multiplied
// in slices of 16 features.
//
// Memory: both operands are row-major halves, padded to whole tiles, so nothing is bounds-checked. Shared
// memory is a ring of three stages, each a swizzled tile of the block's samples followed by its units. The
// fragments in registers are double-buffered: the next slice's are loaded while this one's are multiplied.
//
// Synchronisation: a step has one barrier, in its last slice. Before it, each thread has waited for its own
// copies of the next step, so after it that stage is complete. Before it, each warp has also loaded its last
// fragments of this step, so the copy that the next step starts may overwrite this stage. Every step commits
// a batch of copies, even an empty one, so that "all but the newest" always means the same. Blocks write
// different groups.
template <int Samples, int Units, int Depth>
__global__ void __launch_bounds__(block_threads<Samples, Units>) search_kernel(Search search) {
  constexpr int threads = block_threads<Samples, Units>;
  constexpr int row_vectors = Depth / vector_halves;
  constexpr int stage_vectors = (Samples + Units) * row_vectors;
  constexpr int slices = Depth / mma_k;
  constexpr int slice_vectors = mma_k / vector_halves;
  static_assert(slices % 2 == 0, "every step must start in the first buffer of fragments");
  extern __shared__ uint4 ring[];

  const TileOrigin origin = tile_of_block<Samples, Units>(search);
  const int pitch = search.samples.pitch() / vector_halves;
  const uint4* samples =
      static_cast<const uint4*>(search.samples.values) + std::size_t(origin.sample) * pitch;
  const uint4* units = static_cast<const uint4*>(search.units.values) + std::size_t(origin.unit) * pitch;
  const int steps = pitch / row_vectors;
  const auto start_copy = [&](int step) {
    if (step < steps) {
      uint4* stage = ring + step % stages * stage_vectors;
      copy_tile_async<Samples, row_vectors, threads>(stage, samples + step * row_vectors, pitch);
      copy_tile_async<Units, row_vectors, threads>(stage + Samples * row_vectors, units + step * row_vectors,
                                                   pitch);
    }
    __pipeline_commit();
  };
  const auto wait_for_next_stage = [] {
    __pipeline_wait_prior(stages - 2);
    __syncthreads();
  };

  const int lane = threadIdx.x % warp_lanes;
  const int warp = threadIdx.x / warp_lanes;
  const int warp_sample = warp % (Samples / warp_tile) * warp_tile;
  const int warp_unit = warp / (Samples / warp_tile) * warp_tile;
  // One ldmatrix loads 16 rows of a slice: the A operand of one mma, or the B operands of two.
  unsigned sample_fragments[2][m_tiles][4];
  unsigned unit_fragments[2][n_tiles / 2][4];
  const auto load_fragments = [&](int step, int slice) {
    const uint4* stage = ring + step % stages * stage_vectors;
    const int buffer = slice % 2;
#pragma unroll
    for (int i = 0; i < m_tiles; ++i) {
      const int offset = mma_m * i * row_vectors;
      // A's four matrices are rows 0-7 and 8-15 of the slice's first vector, and then of its second.
      const int sample_row = warp_sample + lane % 16;
      const int sample_vector = slice_vectors * slice + lane / 16;
      ldmatrix_x4(sample_fragments[buffer][i],
                  stage + swizzle<row_vectors>(sample_row, sample_vector) + offset);
      // B's are the slice's two vectors of rows 0-7, and then of rows 8-15.
      const int unit_row = Samples + warp_unit + lane % 8 + lane / 16 * 8;
      const int unit_vector = slice_vectors * slice + lane / 8 % 2;
      ldmatrix_x4(unit_fragments[buffer][i], stage + swizzle<row_vectors>(unit_row, unit_vector) + offset);
    }
  };

  // Prologue: fill all stages but one, and load the first fragments.
  Accumulators products = {};
  for (int step = 0; step < stages - 1; ++step) start_copy(step);
  wait_for_next_stage();
  load_fragments(0, 0);

  // Main loop. The fragments that the last step loads ahead are never used.
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      if (slice == 0) start_copy(step + stages - 1);
      if (slice + 1 < slices) {
        load_fragments(step, slice + 1);
      } else {
        wait_for_next_stage();
        load_fragments(step + 1, 0);
      }
      const int buffer = slice % 2;
#pragma unroll
      for (int m = 0; m < m_tiles; ++m) {
#pragma unroll
        for (int n = 0; n < n_tiles; ++n) {
          const unsigned* b = &unit_fragments[buffer][n / 2][n % 2 * 2];
          mma(products[m][n], sample_fragments[buffer][m], b[0], b[1]);
        }
      }
    }
  }

  // Epilogue.
  store_groups(search, products, origin.sample + warp_sample, origin.unit + warp_unit);
}

// Reduces stored dot products to groups: the epilogue of `search_kernel`, for a product that a library made.
//
// Work: a thread owns one sample and four consecutive groups. The grid's x counts those fours, and its y the
// blocks of samples.
// Memory: `products` is [padded unit][padded sample], so a warp reads consecutive floats. A thread writes its
// groups together, as one sector.
// Synchronisation: none, since threads share no output.
__global__ void group_kernel(Search search, const float* __restrict__ products) {
  const std::size_t samples = search.samples.padded_rows();
  const int sample = blockIdx.y * blockDim.x + threadIdx.x;
  const float factor = score_factor(*search.statistics);
  const float margin = margin_of(search, sample);
  Group results[groups_per_thread];
#pragma unroll
  for (int group = 0; group < groups_per_thread; ++group) {
    const int first_unit = (groups_per_thread * blockIdx.x + group) * group_units;
    Group& result = results[group];
    result = {.min_score = INFINITY, .candidates = 0};
    float scores[group_units];
#pragma unroll
    for (int i = 0; i < group_units; ++i) {
      const int unit = first_unit + i;
      scores[i] = factor * products[unit * samples + sample] + search.units.squared_norms[unit];
      result.min_score = fminf(result.min_score, scores[i]);
    }
#pragma unroll
    for (int i = 0; i < group_units; ++i)
      result.candidates |= scores[i] <= result.min_score + margin ? 1U << i : 0;
  }
#pragma unroll
  for (int group = 0; group < groups_per_thread; ++group) {
    const std::size_t first_group =
        std::size_t(sample) * search.groups_per_sample() + groups_per_thread * blockIdx.x;
    search.groups[first_group + group] = results[group];
  }
}

template <int Samples, int Units, int Depth>
void launch_search(const Search& search, cudaStream_t stream) {
  const auto kernel = search_kernel<Samples, Units, Depth>;
  constexpr int shared_bytes = stages * (Samples + Units) * Depth * sizeof(__half);
  // A refusal stays behind as CUDA's last error, which fails the trial.
  if (cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes) != cudaSuccess)
    return;
  const int sample_tiles = search.samples.padded_rows() / Samples;
  const int unit_tiles = search.units.padded_rows() / Units;
  kernel<<<sample_tiles * unit_tiles, block_threads<Samples, Units>, shared_bytes, stream>>>(search);
}

template <int Samples, int Units>
void launch_at_depth(const Search& search, int depth, cudaStream_t stream) {
  if (depth == 32) {
    launch_search<Samples, Units, 32>(search, stream);
  } else {
    launch_search<Samples, Units, 64>(search, stream);
  }
}

}  // namespace

void search_in_tiles(const Search& search, int tile_samples, int tile_units, int depth, cudaStream_t stream) {
  if (tile_samples == 128 && tile_units == 128) launch_at_depth<128, 128>(search, depth, stream);
  if (tile_samples == 128 && tile_units == 256) launch_at_depth<128, 256>(search, depth, stream);
  if (tile_samples == 256 && tile_units == 128) launch_at_depth<256, 128>(search, depth, stream);
}

void group_products(const Search& search, const float* products, cudaStream_t stream) {
  const dim3 grid(search.groups_per_sample() / groups_per_thread,
                  search.samples.padded_rows() / group_threads);
  group_kernel<<<grid, group_threads, 0, stream>>>(search, products);
}

}  // namespace som
