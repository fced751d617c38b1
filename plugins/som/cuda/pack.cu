// Centres, scales and pads rows for the search, and measures what rounding them loses.
#include <cuda_fp16.h>

#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int centre_units = 32;  // Any point near the units will do as the centre.
constexpr int extent_samples = 8;
constexpr int centre_threads = 64;
constexpr int pack_threads = 128;
constexpr float largest_half = 65504;

// For floats that are not negative, which order as their bits do. The maximum only grows, so a stale read of
// it costs at most a needless atomic.
__device__ void atomic_max(float* maximum, float value) {
  if (value > *maximum) atomicMax(reinterpret_cast<int*>(maximum), __float_as_int(value));
}

// Takes the mean of a few evenly spaced units as the centre, and measures how far from it those units and a
// few samples lie. Distances do not depend on the centre, but small operands lose less to rounding.
//
// Work: a thread owns one feature. Spare threads repeat the last one, so that whole warps reach the shuffles.
// Memory: `codebook` and `data` are row-major, so a warp reads consecutive floats.
// Synchronisation: a warp reduces its extent by shuffles, and warps combine theirs by an atomic maximum.
// Spare threads store the same mean as the last feature's owner.
__global__ void centre_kernel(const float* codebook, int units, const float* data, std::size_t samples,
                              int features, float* centre, EpochStatistics* statistics) {
  const int f = min(blockIdx.x * blockDim.x + threadIdx.x, features - 1);
  float values[centre_units + extent_samples];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < extent_samples; ++i) {
    const std::size_t sample = i * samples / extent_samples;
    values[centre_units + i] = data[sample * features + f];
  }
#pragma unroll
  for (int i = 0; i < centre_units; ++i) {
    const std::size_t unit = std::size_t(i) * units / centre_units;
    values[i] = codebook[unit * features + f];
    sum += values[i];
  }
  const float mean = sum / centre_units;
  centre[f] = mean;

  float extent = 0;
#pragma unroll
  for (const float value : values) extent = fmaxf(extent, fabsf(value - mean));
  extent = common::warp_max(extent);
  if (threadIdx.x % warp_lanes == 0) atomic_max(&statistics->extent, extent);
}

__device__ __forceinline__ float clamp_to_half(float value) {
  return fminf(fmaxf(value, -largest_half), largest_half);
}

// Writes (row - centre) * scale for each row, and the norms that margin.hpp's error bound needs. `Half`
// chooses 16-bit output; in 32 bits the rounding error is zero, since the scale is a power of two.
//
// Work: a warp owns one padded row. A lane owns every 32nd pair of features, and loads a batch of pairs
// before it stores any, to keep several loads in flight.
// Memory: `rows` is row-major without padding. The output is row-major with `pitch`, and its padding is
// zeros.
// Synchronisation: warps write different rows, and sum their norms by shuffles. The largest norms of units
// are combined by atomic maxima, which only later kernels use.
template <bool Half>
__global__ void __launch_bounds__(pack_threads)
    pack_kernel(const float* __restrict__ rows, const float* __restrict__ centre, PackedMatrix packed,
                EpochStatistics* statistics) {
  constexpr int batch = 4;
  constexpr int warp_features = 2 * warp_lanes;
  const int row = (blockIdx.x * pack_threads + threadIdx.x) / warp_lanes;
  const int features = row < packed.rows ? packed.features : 0;  // A row of padding reads nothing.
  const int pitch = packed.pitch();
  const float* source = rows + std::size_t(row) * features;
  const float scale = packing_scale(*statistics);
  const float inverse_scale = 1 / scale;
  const auto centred = [&](int f) { return f < features ? source[f] - centre[f] : 0; };

  float squared_norm = 0;
  float squared_error = 0;
  for (int start = 2 * (threadIdx.x % warp_lanes); start < pitch; start += batch * warp_features) {
    float2 pairs[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const int f = start + warp_features * i;
      pairs[i] = {centred(f), centred(f + 1)};
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (start + warp_features * i >= pitch) break;
      const auto [x, y] = pairs[i];
      const std::size_t pair = (std::size_t(row) * pitch + start) / 2 + warp_lanes * i;
      squared_norm += x * x + y * y;
      if constexpr (Half) {
        const __half2 rounded = __floats2half2_rn(clamp_to_half(x * scale), clamp_to_half(y * scale));
        static_cast<__half2*>(packed.values)[pair] = rounded;
        const float x_error = x - __low2float(rounded) * inverse_scale;
        const float y_error = y - __high2float(rounded) * inverse_scale;
        squared_error += x_error * x_error + y_error * y_error;
      } else {
        static_cast<float2*>(packed.values)[pair] = {x * scale, y * scale};
      }
    }
  }

  squared_norm = warp_sum(squared_norm);
  const Norms norms{.vector = sqrtf(squared_norm), .rounding_error = sqrtf(warp_sum(squared_error))};
  if (threadIdx.x % warp_lanes != 0) return;
  const bool is_sample = packed.norms != nullptr;
  if (is_sample) {
    packed.norms[row] = norms;
    return;
  }
  packed.squared_norms[row] = row < packed.rows ? squared_norm : INFINITY;
  atomic_max(&statistics->max_unit_norms.vector, norms.vector);
  atomic_max(&statistics->max_unit_norms.rounding_error, norms.rounding_error);
}

}  // namespace

void find_centre(const float* codebook, int units, const float* data, std::size_t samples, int features,
                 float* centre, EpochStatistics* statistics, cudaStream_t stream) {
  cudaMemsetAsync(statistics, 0, sizeof *statistics, stream);
  const int blocks = common::ceil_div(features, centre_threads);
  centre_kernel<<<blocks, centre_threads, 0, stream>>>(codebook, units, data, samples, features, centre,
                                                       statistics);
}

void pack(const float* rows, const float* centre, const PackedMatrix& packed, EpochStatistics* statistics,
          cudaStream_t stream) {
  constexpr int rows_per_block = pack_threads / warp_lanes;
  const int blocks = packed.padded_rows() / rows_per_block;
  if (packed.is_half) {
    pack_kernel<true><<<blocks, pack_threads, 0, stream>>>(rows, centre, packed, statistics);
  } else {
    pack_kernel<false><<<blocks, pack_threads, 0, stream>>>(rows, centre, packed, statistics);
  }
}

}  // namespace som
