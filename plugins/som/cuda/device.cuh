// Device functions that the kernels of an epoch share.
#pragma once

#include "plugins/common/cuda/warp.cuh"
#include "plugins/som/cuda/kernels.hpp"

namespace som {

using common::warp_lanes;
using common::warp_sum;
using common::whole_warp;

// The power of two that takes the extent to between 1,024 and 2,048, well inside the range of 16 bits. A
// value that overflows all the same is clamped, which only widens its margin.
__device__ __forceinline__ float packing_scale(const EpochStatistics& statistics) {
  constexpr float min_extent = 1e-15F;
  constexpr int target_exponent = 10;
  if (statistics.extent > min_extent) return ldexpf(1, target_exponent - ilogbf(statistics.extent));
  return 1;
}

// Turns the dot product of two packed rows into the -2 x.w of a score.
__device__ __forceinline__ float score_factor(const EpochStatistics& statistics) {
  const float inverse = 1 / packing_scale(statistics);
  return -2 * inverse * inverse;
}

__device__ __forceinline__ float margin_of(const Search& search, int sample) {
  return recheck_margin(search.samples.norms[sample], search.statistics->max_unit_norms,
                        search.samples.features);
}

}  // namespace som
