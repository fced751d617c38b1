// Reductions over a warp. Every lane takes part, and gets the result.
#pragma once

#include "plugins/common/host_device.hpp"

namespace common {

constexpr unsigned whole_warp = ~0U;

// With a smaller `from`, over each group of 2 * `from` lanes.
template <class T, class Combine>
__device__ __forceinline__ T warp_reduce(T value, Combine combine, int from = warp_lanes / 2) {
#pragma unroll
  for (int offset = from; offset > 0; offset /= 2)
    value = combine(value, __shfl_xor_sync(whole_warp, value, offset));
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value, int from = warp_lanes / 2) {
  return warp_reduce(value, [](T a, T b) { return a + b; }, from);
}

__device__ __forceinline__ float warp_min(float value) {
  return warp_reduce(value, [](float a, float b) { return fminf(a, b); });
}

__device__ __forceinline__ float warp_max(float value) {
  return warp_reduce(value, [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace common
