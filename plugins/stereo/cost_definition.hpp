// The constants that define the matching cost. The variants and the reference each compute it in their own
// way.
//
// A view's cost is 1 - NCC between the window in the reference image and its image under the plane, with
// weights that fall with distance and with the difference in grey from the centre. A plane's cost is the
// mean over its best few views.
#pragma once

#include "plugins/stereo/algorithm/random.hpp"

namespace stereo {

// A window is sampled on a 6 x 6 grid without its corners: 32 samples fill whole vectors.
inline constexpr int grid_side = 6;
inline constexpr int window_samples = 32;

TUNE_HOST_DEVICE constexpr int grid_cell(int sample) {
  return sample + 1 + (sample >= 4 ? 1 : 0) + (sample >= 28 ? 1 : 0);
}

// Offset from the centre of grid line `line`: for a window of 11, the odd numbers from -5 to 5.
TUNE_HOST_DEVICE constexpr int grid_offset(int line, int window) {
  const int steps = 2 * line - 5;
  return (2 * steps * (window / 2) + (steps < 0 ? -5 : 5)) / 10;
}

// Weight = exp(-distance / (spatial_reach * radius)) * max(1 - |grey difference| / grey_reach,
// least_grey_factor)^8, with grey from 0 to 1. The power stands in for an exponential that vectorises.
inline constexpr float spatial_reach = 2;
inline constexpr float grey_reach = 0.35F;
inline constexpr float least_grey_factor = 0.3F;

// Added to both variances, so that noise in a flat window does not correlate: a third of a grey level,
// squared.
inline constexpr float variance_floor = 0.1F / (255 * 255);

// A view that sees something else, or nothing, costs this much and no more.
inline constexpr float max_cost = 0.6F;

// In the geometric pass a view also costs this much for each pixel of reprojection error, up to the most. The
// filter then counts only the views that are within `consistent_reprojection`.
inline constexpr float reprojection_weight = 0.1F;
inline constexpr float max_reprojection = 3;
inline constexpr float consistent_reprojection = 1;

inline constexpr int max_kept_views = 4;
TUNE_HOST_DEVICE constexpr int kept_views(int sources) {
  return sources >= 7 ? max_kept_views : (sources == 2 ? 2 : (sources + 1) / 2);
}

}  // namespace stereo
