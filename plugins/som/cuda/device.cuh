// What the kernels share.
#pragma once

#include "plugins/common/cuda/warp.cuh"
#include "plugins/som/cuda/kernels.hpp"

namespace som {

using common::warp_lanes;
using common::warp_sum;
using common::whole_warp;

// A power of two that takes the extent to about 1,000. A value that overflows all the same is clamped, which
// only widens its window.
__device__ __forceinline__ float scale_of(const Frame& frame) {
  return frame.extent > 1e-15F ? ldexpf(1, 10 - ilogbf(frame.extent)) : 1;
}

// Turns a product of packed rows into its part of a score.
__device__ __forceinline__ float score_factor(const Frame& frame) {
  const float inverse = 1 / scale_of(frame);
  return -2 * inverse * inverse;
}

__device__ __forceinline__ float window_of(const Search& search, int sample) {
  return recheck_window(search.samples.lengths[sample], search.frame->units, search.samples.features);
}

}  // namespace som
