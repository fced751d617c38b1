// Reductions over a warp. All 32 lanes must call them together, and each gets the result.
#pragma once

#include "plugins/common/host_device.hpp"

namespace common {

// The mask that names all lanes in a warp intrinsic.
constexpr unsigned whole_warp = ~0U;

// A butterfly reduction: each step combines a lane's value with that of the lane `offset` away. The shuffles
// synchronise the warp, and no memory is used. A smaller `first_offset`, which must be a power of two,
// reduces each aligned group of 2 * `first_offset` lanes on its own. `combine` must be commutative.
template <class T, class Combine>
__device__ __forceinline__ T warp_reduce(T value, Combine combine, int first_offset = warp_lanes / 2) {
#pragma unroll
  for (int offset = first_offset; offset > 0; offset /= 2)
    value = combine(value, __shfl_xor_sync(whole_warp, value, offset));
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value, int first_offset = warp_lanes / 2) {
  return warp_reduce(value, [](T a, T b) { return a + b; }, first_offset);
}

__device__ __forceinline__ float warp_min(float value) {
  return warp_reduce(value, [](float a, float b) { return fminf(a, b); });
}

__device__ __forceinline__ float warp_max(float value) {
  return warp_reduce(value, [](float a, float b) { return fmaxf(a, b); });
}

}  // namespace common
