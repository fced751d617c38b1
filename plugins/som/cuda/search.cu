// Scores every unit for every sample, and keeps one Group for each 32 scores. The fragments' layouts are
// those of the PTX manual's mma.m16n8k16.
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int warp_tile = 64;  // A warp multiplies 64 samples with 64 units.
constexpr int stages = 3;
constexpr int piece_halves = 8;  // 16 bytes.
constexpr int band_tiles = 8;    // Blocks that run together share so many tiles of samples, which stay in L2.

__device__ __forceinline__ void load_fragments(unsigned (&to)[4], const uint4* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ __forceinline__ void multiply_add(float (&sum)[4], const unsigned (&a)[4], unsigned b0,
                                             unsigned b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
  }
#endif
}

// Rows of `Pieces` pieces, which are shuffled so that eight rows of one column lie on different banks.
template <int Pieces>
__device__ __forceinline__ int place_of(int row, int piece) {
  return row * Pieces + (piece ^ (row * Pieces / 8 % Pieces));
}

template <int Rows, int Pieces, int Threads>
__device__ __forceinline__ void stage_rows(uint4* to, const uint4* from, int pitch) {
  const int row = threadIdx.x / Pieces;
  const int piece = threadIdx.x % Pieces;
  to += place_of<Pieces>(row, piece);
  from += row * pitch + piece;
#pragma unroll
  for (int i = 0; i < Rows * Pieces / Threads; ++i)
    __pipeline_memcpy_async(to + i * Threads, from + i * (Threads / Pieces) * pitch, sizeof(uint4));
}

using WarpSums = float[warp_tile / 16][warp_tile / 8][4];

// Four neighbouring lanes hold a sample's 32 scores of one group.
__device__ __forceinline__ void keep_groups(const Search& search, const WarpSums& sums, int first_sample,
                                            int first_unit) {
  const int lane = threadIdx.x % warp_lanes;
  const float factor = score_factor(*search.frame);
  float2 squares[warp_tile / 8];
#pragma unroll
  for (int n = 0; n < warp_tile / 8; ++n)
    squares[n] = reinterpret_cast<const float2*>(search.units.squares + first_unit + 8 * n)[lane % 4];
  float windows[warp_tile / 8];
#pragma unroll
  for (int row = 0; row < warp_tile / 8; ++row)
    windows[row] = window_of(search, first_sample + 8 * row + lane / 4);
#pragma unroll
  for (int row = 0; row < warp_tile / 8; ++row) {
    Group kept{};
#pragma unroll
    for (int group = 0; group < 2; ++group) {
      float scores[8];
      float least = INFINITY;
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const int n = 4 * group + i / 2;
        scores[i] =
            factor * sums[row / 2][n][row % 2 * 2 + i % 2] + (i % 2 == 0 ? squares[n].x : squares[n].y);
        least = fminf(least, scores[i]);
      }
      least = fminf(least, __shfl_xor_sync(whole_warp, least, 1));
      least = fminf(least, __shfl_xor_sync(whole_warp, least, 2));
      unsigned close = 0;
#pragma unroll
      for (int i = 0; i < 8; ++i) close |= scores[i] <= least + windows[row] ? 1U << (i / 2 * 8 + i % 2) : 0;
      close <<= 2 * (lane % 4);
      close |= __shfl_xor_sync(whole_warp, close, 1);
      close |= __shfl_xor_sync(whole_warp, close, 2);
      if (lane % 4 == group) kept = {least, close};
    }
    const std::size_t sample = first_sample + 8 * row + lane / 4;
    if (lane % 4 < 2)
      search.groups[sample * search.groups_each() + first_unit / group_units + lane % 4] = kept;
  }
}

template <int Samples, int Units, int Depth>
__global__ void __launch_bounds__(Samples* Units / 128) tile_kernel(Search search) {
  constexpr int threads = Samples * Units / 128;
  constexpr int pieces = Depth / piece_halves;
  constexpr int stage_pieces = (Samples + Units) * pieces;
  extern __shared__ uint4 staged[];

  const int band = blockIdx.x / (band_tiles * (search.units.padded_rows() / Units));
  const int within = blockIdx.x % (band_tiles * (search.units.padded_rows() / Units));
  const int height = min(band_tiles, search.samples.padded_rows() / Samples - band * band_tiles);
  const int first_sample = (band * band_tiles + within % height) * Samples;
  const int first_unit = within / height * Units;
  const int pitch = search.samples.pitch() / piece_halves;
  const uint4* samples = static_cast<const uint4*>(search.samples.values) + std::size_t(first_sample) * pitch;
  const uint4* units = static_cast<const uint4*>(search.units.values) + std::size_t(first_unit) * pitch;
  const int steps = pitch / pieces;
  const auto stage = [&](int step) {
    if (step < steps) {
      uint4* to = staged + step % stages * stage_pieces;
      stage_rows<Samples, pieces, threads>(to, samples + step * pieces, pitch);
      stage_rows<Units, pieces, threads>(to + Samples * pieces, units + step * pieces, pitch);
    }
    __pipeline_commit();
  };

  const int lane = threadIdx.x % warp_lanes;
  const int own_samples = threadIdx.x / warp_lanes % (Samples / warp_tile) * warp_tile;
  const int own_units = threadIdx.x / warp_lanes / (Samples / warp_tile) * warp_tile;
  unsigned a[2][warp_tile / 16][4];
  unsigned b[2][warp_tile / 16][4];
  const auto load = [&](int step, int slice) {
    const uint4* from = staged + step % stages * stage_pieces;
#pragma unroll
    for (int i = 0; i < warp_tile / 16; ++i) {
      load_fragments(
          a[slice % 2][i],
          from + place_of<pieces>(own_samples + lane % 16, 2 * slice + lane / 16) + 16 * i * pieces);
      load_fragments(
          b[slice % 2][i],
          from + place_of<pieces>(Samples + own_units + lane % 8 + lane / 16 * 8, 2 * slice + lane / 8 % 2) +
              16 * i * pieces);
    }
  };

  WarpSums sums = {};
  for (int step = 0; step < stages - 1; ++step) stage(step);
  __pipeline_wait_prior(stages - 2);
  __syncthreads();
  load(0, 0);
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int slice = 0; slice < pieces / 2; ++slice) {
      // The next fragments are on their way while these are multiplied.
      if (slice == 0) stage(step + stages - 1);
      if (slice + 1 < pieces / 2) {
        load(step, slice + 1);
      } else {
        __pipeline_wait_prior(stages - 2);
        __syncthreads();
        load(step + 1, 0);
      }
#pragma unroll
      for (int m = 0; m < warp_tile / 16; ++m) {
#pragma unroll
        for (int n = 0; n < warp_tile / 8; ++n)
          multiply_add(sums[m][n], a[slice % 2][m], b[slice % 2][n / 2][n % 2 * 2],
                       b[slice % 2][n / 2][n % 2 * 2 + 1]);
      }
    }
  }
  keep_groups(search, sums, first_sample + own_samples, first_unit + own_units);
}

// A thread for each sample and four groups, which it writes as one sector.
__global__ void group_kernel(Search search, const float* __restrict__ products) {
  const std::size_t samples = search.samples.padded_rows();
  const int sample = blockIdx.y * blockDim.x + threadIdx.x;
  const float factor = score_factor(*search.frame);
  const float window = window_of(search, sample);
  Group kept[4];
#pragma unroll
  for (int group = 0; group < 4; ++group) {
    const int first = (4 * blockIdx.x + group) * group_units;
    float scores[group_units];
    kept[group] = {INFINITY, 0};
#pragma unroll
    for (int i = 0; i < group_units; ++i) {
      scores[i] = factor * products[(first + i) * samples + sample] + search.units.squares[first + i];
      kept[group].least = fminf(kept[group].least, scores[i]);
    }
#pragma unroll
    for (int i = 0; i < group_units; ++i)
      kept[group].close |= scores[i] <= kept[group].least + window ? 1U << i : 0;
  }
#pragma unroll
  for (int group = 0; group < 4; ++group)
    search.groups[std::size_t(sample) * search.groups_each() + 4 * blockIdx.x + group] = kept[group];
}

template <int Samples, int Units>
void launch_if(const Search& search, int tile_samples, int tile_units, int depth, cudaStream_t stream) {
  if (tile_samples != Samples || tile_units != Units) return;
  const auto kernel = depth == 32 ? tile_kernel<Samples, Units, 32> : tile_kernel<Samples, Units, 64>;
  const int bytes = stages * (Samples + Units) * depth * static_cast<int>(sizeof(__half));
  if (cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) != cudaSuccess) return;
  kernel<<<search.samples.padded_rows() / Samples*(search.units.padded_rows() / Units), Samples * Units / 128,
           bytes, stream>>>(search);
}

}  // namespace

void search_in_tiles(const Search& search, int tile_samples, int tile_units, int depth, cudaStream_t stream) {
  launch_if<128, 128>(search, tile_samples, tile_units, depth, stream);
  launch_if<128, 256>(search, tile_samples, tile_units, depth, stream);
  launch_if<256, 128>(search, tile_samples, tile_units, depth, stream);
}

void group_products(const Search& search, const float* products, cudaStream_t stream) {
  constexpr int threads = 128;
  group_kernel<<<dim3(search.groups_each() / 4, search.samples.padded_rows() / threads), threads, 0,
                 stream>>>(search, products);
}

}  // namespace som
