// Scores a plane at a pixel.
//
// A backend supplies a Sampler, whose
//   Moments operator()(const Patch&, const Source&, const Warp&)
// reads the window's samples from a source image.
#pragma once

#include <cmath>

#include "plugins/common/bits.hpp"
#include "plugins/stereo/algorithm/reprojection.hpp"

namespace stereo {

using common::clamped;

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not device functions.

TUNE_HOST_DEVICE float inverse_sqrt(float value) {
#ifdef __CUDA_ARCH__
  return rsqrtf(value);
#else
  return 1 / std::sqrt(value);
#endif
}

// With selects, since a branch on a comparison of costs would be unpredictable.
template <class T>
TUNE_HOST_DEVICE void swap_if(bool condition, T& a, T& b) {
  const T new_a = condition ? b : a;
  b = condition ? a : b;
  a = new_a;
}

// The reference image's side of the correlation, computed once per pixel.
struct alignas(64) Patch {
  float weights[window_samples];  // They sum to 1.
  float signal[window_samples];   // Weight times the standardised grey value.
};

// Takes the window's grey values in patch.signal, and the `centre` pixel's, and leaves what Patch describes.
TUNE_HOST_DEVICE void compute_weights(Patch& patch, float centre, const Window& window) {
  float total = 0;
  float sum = 0;
  float squares = 0;
  STEREO_UNROLL
#if defined(_OPENMP) && !defined(__CUDACC__)
#pragma omp simd reduction(+ : total, sum, squares)
#endif
  for (int i = 0; i < window_samples; ++i) {
    const float difference = patch.signal[i] - centre;
    float factor = common::max(1 - std::fabs(difference) * (1 / grey_scale), min_grey_factor);
    factor *= factor;  // The eighth power, by squaring three times.
    factor *= factor;
    const float weight = factor * factor * window.spatial_weights[i];
    patch.weights[i] = weight;
    patch.signal[i] = difference;
    total += weight;
    sum += weight * difference;
    squares += weight * difference * difference;
  }
  const float inverse_total = 1 / total;
  const float mean = sum * inverse_total;
  const float variance = common::max(squares * inverse_total - mean * mean, 0.0F) + variance_floor;
  const float scale = inverse_sqrt(variance);
  STEREO_UNROLL
  for (int i = 0; i < window_samples; ++i) {
    patch.weights[i] *= inverse_total;
    patch.signal[i] = patch.weights[i] * (patch.signal[i] - mean) * scale;
  }
}

// The homography that a plane induces, around one pixel.
struct Warp {
  float centre[3];
  float per_column[3];
  float per_row[3];
};

// Weighted sums over a source's samples s.
struct Moments {
  float sum;          // Of weight * s.
  float squares;      // Of weight * s * s.
  float correlation;  // Of signal * s.
};

struct Match {
  float cost;
  float reprojection;  // 0 in the photometric pass.
};

struct ScoredPlane {
  Plane plane;
  float cost;
};

// Scores planes at the pixel (x, y), whose window is `patch`.
template <class Sampler>
struct Matcher {
  const Level& level;
  const Patch& patch;
  Sampler sampler;
  int x;
  int y;

  // Compares the window with its image in one source.
  [[nodiscard]] TUNE_HOST_DEVICE Match match(const Plane& plane, int view) const {
    const Source& source = level.sources[view];
    Warp warp;  // NOLINT(*-member-init)
    STEREO_UNROLL
    for (int i = 0; i < 3; ++i) {
      warp.centre[i] = static_cast<float>(x) * source.per_column[i] +
                       static_cast<float>(y) * source.per_row[i] + source.origin[i] +
                       plane.inverse_depth * source.parallax[i];
      warp.per_column[i] = source.per_column[i] + plane.per_column * source.parallax[i];
      warp.per_row[i] = source.per_row[i] + plane.per_row * source.parallax[i];
    }
    const bool inside = warp.centre[0] > 0 && warp.centre[0] < warp.centre[2] && warp.centre[1] > 0 &&
                        warp.centre[1] < warp.centre[2];
    if (!inside) return {.cost = max_cost, .reprojection = max_reprojection};
    const Moments moments = sampler(patch, source, warp);
    const float variance = common::max(moments.squares - moments.sum * moments.sum, 0.0F) + variance_floor;
    const float ncc = moments.correlation * inverse_sqrt(variance);
    Match result{.cost = common::min(1 - ncc, max_cost), .reprojection = 0};
    if constexpr (is_geometric<Sampler>)
      result.reprojection = reprojection_error(level, source, x, y, plane.inverse_depth, warp.centre);
    return result;
  }

  [[nodiscard]] TUNE_HOST_DEVICE float view_cost(const Plane& plane, int view) const {
    const Match found = match(plane, view);
    if constexpr (is_geometric<Sampler>) return found.cost + reprojection_weight * found.reprojection;
    return found.cost;
  }

  // Scores a plane on the best few of its views, and narrows it to those. Gives up, with a cost of at least
  // `bound`, once it cannot get below that.
  [[nodiscard]] TUNE_HOST_DEVICE ScoredPlane score(Plane plane, float bound) const {
    const int kept = kept_views(level.source_count);
    // The best views so far, in ascending order of cost.
    float costs[max_kept_views];
    STEREO_UNROLL
    for (float& cost : costs) cost = infinite_cost;
    std::uint32_t bits[max_kept_views] = {};
    int remaining = common::count_bits(plane.views);
    float sum = 0;
    STEREO_NO_UNROLL
    for (std::uint32_t views = plane.views; views != 0; views = common::without_lowest_bit(views)) {
      std::uint32_t bit = common::only_lowest_bit(views);
      float cost = view_cost(plane, common::lowest_bit(views));
      --remaining;
      // One step of an insertion sort. `sum` becomes a lower bound of the final sum, in which the remaining
      // views cost nothing.
      sum = 0;
      STEREO_UNROLL
      for (int i = 0; i < max_kept_views; ++i) {
        const bool better = cost < costs[i];
        swap_if(better, cost, costs[i]);
        swap_if(better, bit, bits[i]);
        sum += i < kept - remaining ? costs[i] : 0;
      }
      if (sum >= bound * static_cast<float>(kept)) return {.plane = plane, .cost = bound};
    }
    plane.views = 0;
    STEREO_UNROLL
    for (int i = 0; i < max_kept_views; ++i) plane.views |= i < kept ? bits[i] : 0;
    return {.plane = plane, .cost = sum / static_cast<float>(kept)};
  }
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace stereo
