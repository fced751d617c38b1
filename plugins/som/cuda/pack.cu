// Centres, scales and pads rows for the search, and measures what rounding them loses.
#include <cuda_fp16.h>

#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int centre_units = 32;  // Any point near the units will do as the centre.
constexpr int extent_samples = 8;
constexpr int pack_threads = 128;
constexpr float largest_half = 65504;

// Floats that are not negative order as their bits do.
__device__ void raise_to(float* largest, float value) {
  if (value > *largest) atomicMax(reinterpret_cast<int*>(largest), __float_as_int(value));
}

__global__ void centre_kernel(const float* codebook, int units, const float* data, std::size_t samples,
                              int features, float* centre, Frame* frame) {
  const int f = min(blockIdx.x * blockDim.x + threadIdx.x, features - 1);
  float values[centre_units + extent_samples];
  float sum = 0;
#pragma unroll
  for (int i = 0; i < extent_samples; ++i)
    values[centre_units + i] = data[i * samples / extent_samples * features + f];
#pragma unroll
  for (int i = 0; i < centre_units; ++i)
    sum += values[i] = codebook[std::size_t(i) * units / centre_units * features + f];
  const float mean = centre[f] = sum / centre_units;
  float extent = 0;
#pragma unroll
  for (const float value : values) extent = fmaxf(extent, fabsf(value - mean));
  extent = common::warp_max(extent);
  if (threadIdx.x % warp_lanes == 0) raise_to(&frame->extent, extent);
}

// A warp for each row.
template <bool Halves>
__global__ void __launch_bounds__(pack_threads)
    pack_kernel(const float* __restrict__ rows, const float* __restrict__ centre, Packed packed,
                Frame* frame) {
  constexpr int batch = 4;  // Pairs that are loaded before any is stored.
  const int row = (blockIdx.x * pack_threads + threadIdx.x) / warp_lanes;
  const int features = row < packed.rows ? packed.features : 0;
  const int pitch = packed.pitch();
  const float* from = rows + std::size_t(row) * features;
  const float scale = scale_of(*frame);
  const float unscale = 1 / scale;
  const auto centred = [&](int f) { return f < features ? from[f] - centre[f] : 0; };
  float square = 0;
  float lost = 0;
  for (int start = 2 * (threadIdx.x % warp_lanes); start < pitch; start += batch * 2 * warp_lanes) {
    float2 pairs[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      pairs[i] = {centred(start + 2 * warp_lanes * i), centred(start + 2 * warp_lanes * i + 1)};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (start + 2 * warp_lanes * i >= pitch) break;
      const auto [x, y] = pairs[i];
      const std::size_t at = (std::size_t(row) * pitch + start) / 2 + warp_lanes * i;
      square += x * x + y * y;
      if constexpr (Halves) {
        const auto fitted = [&](float value) {
          return fminf(fmaxf(value * scale, -largest_half), largest_half);
        };
        const __half2 rounded = __floats2half2_rn(fitted(x), fitted(y));
        static_cast<__half2*>(packed.values)[at] = rounded;
        const float dx = x - __low2float(rounded) * unscale;
        const float dy = y - __high2float(rounded) * unscale;
        lost += dx * dx + dy * dy;
      } else {
        static_cast<float2*>(packed.values)[at] = {x * scale, y * scale};
      }
    }
  }
  square = warp_sum(square);
  const Lengths lengths{sqrtf(square), sqrtf(warp_sum(lost))};
  if (threadIdx.x % warp_lanes != 0) return;
  if (packed.lengths != nullptr) {
    packed.lengths[row] = lengths;
    return;
  }
  packed.squares[row] = row < packed.rows ? square : INFINITY;
  raise_to(&frame->units.length, lengths.length);
  raise_to(&frame->units.rounding, lengths.rounding);
}

}  // namespace

void find_centre(const float* codebook, int units, const float* data, std::size_t samples, int features,
                 float* centre, Frame* frame, cudaStream_t stream) {
  cudaMemsetAsync(frame, 0, sizeof *frame, stream);
  centre_kernel<<<common::ceil_div(features, 64), 64, 0, stream>>>(codebook, units, data, samples, features,
                                                                   centre, frame);
}

void pack(const float* rows, const float* centre, const Packed& packed, Frame* frame, cudaStream_t stream) {
  const auto kernel = packed.halves ? pack_kernel<true> : pack_kernel<false>;
  kernel<<<packed.padded_rows() / (pack_threads / warp_lanes), pack_threads, 0, stream>>>(rows, centre,
                                                                                          packed, frame);
}

}  // namespace som
