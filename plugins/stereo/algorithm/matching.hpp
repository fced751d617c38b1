// Scores a plane at a pixel. A backend supplies a Sampler, whose
//   Moments operator()(const Patch&, const Source&, const Warp&)
// reads the window's samples from a source image.
#pragma once

#include <cmath>

#include "plugins/stereo/algorithm/reprojection.hpp"

namespace stereo {

using common::clamped;

// NOLINTBEGIN(*-avoid-c-arrays): std::array's members are not device functions.

TUNE_HOST_DEVICE int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

TUNE_HOST_DEVICE int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

TUNE_HOST_DEVICE float inverse_root(float value) {
#ifdef __CUDA_ARCH__
  return rsqrtf(value);
#else
  return 1 / std::sqrt(value);
#endif
}

// The reference image's side of the correlation, computed once per pixel.
struct alignas(64) Patch {
  float weights[window_samples];  // They sum to 1.
  float signal[window_samples];   // Weight times the standardised grey value.
};

// Turns patch.signal from grey values into what Patch describes.
TUNE_HOST_DEVICE void weigh(Patch& patch, float centre, const Window& window) {
  float total = 0;
  float sum = 0;
  float squares = 0;
  STEREO_UNROLL
#if defined(_OPENMP) && !defined(__CUDACC__)
#pragma omp simd reduction(+ : total, sum, squares)
#endif
  for (int i = 0; i < window_samples; ++i) {
    const float difference = patch.signal[i] - centre;
    float factor = common::max(1 - std::fabs(difference) * (1 / grey_reach), least_grey_factor);
    factor *= factor;
    factor *= factor;
    const float weight = factor * factor * window.spatial_weights[i];
    patch.weights[i] = weight;
    patch.signal[i] = difference;
    total += weight;
    sum += weight * difference;
    squares += weight * difference * difference;
  }
  const float share = 1 / total;
  const float mean = sum * share;
  const float scale = inverse_root(common::max(squares * share - mean * mean, 0.0F) + variance_floor);
  STEREO_UNROLL
  for (int i = 0; i < window_samples; ++i) {
    patch.weights[i] *= share;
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

struct Scored {
  Plane plane;
  float cost;
};

template <class Sampler>
struct Matcher {
  const Level& level;
  const Patch& patch;
  Sampler sampler;
  int x;
  int y;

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
    if (!inside) return {max_cost, max_reprojection};
    const Moments moments = sampler(patch, source, warp);
    const float variance = common::max(moments.squares - moments.sum * moments.sum, 0.0F) + variance_floor;
    return {common::min(1 - moments.correlation * inverse_root(variance), max_cost),
            is_geometric<Sampler> ? reprojection_error(level, source, x, y, plane.inverse_depth, warp.centre)
                                  : 0};
  }

  [[nodiscard]] TUNE_HOST_DEVICE float view_cost(const Plane& plane, int view) const {
    const Match found = match(plane, view);
    return is_geometric<Sampler> ? found.cost + reprojection_weight * found.reprojection : found.cost;
  }

  // Scores a plane on the best few of its views, and narrows it to those. Gives up, with a cost of at
  // least `bound`, once it cannot get below that.
  [[nodiscard]] TUNE_HOST_DEVICE Scored score(Plane plane, float bound) const {
    const int kept = kept_views(level.source_count);
    float costs[max_kept_views];
    STEREO_UNROLL
    for (float& cost : costs) cost = 2;
    std::uint32_t bits[max_kept_views] = {};
    int left = count_bits(plane.views);
    float sum = 0;
    STEREO_LOOP
    for (std::uint32_t rest = plane.views; rest != 0; rest &= rest - 1) {
      std::uint32_t bit = rest & (0 - rest);
      float cost = view_cost(plane, lowest_bit(rest));
      --left;
      // An insertion sort. At best, the views that are left cost nothing.
      sum = 0;
      STEREO_UNROLL
      for (int i = 0; i < max_kept_views; ++i) {
        const bool better = cost < costs[i];
        const float other_cost = better ? costs[i] : cost;
        const std::uint32_t other_bit = better ? bits[i] : bit;
        costs[i] = better ? cost : costs[i];
        bits[i] = better ? bit : bits[i];
        cost = other_cost;
        bit = other_bit;
        sum += i < kept - left ? costs[i] : 0;
      }
      if (sum >= bound * static_cast<float>(kept)) return {plane, bound};
    }
    plane.views = 0;
    STEREO_UNROLL
    for (int i = 0; i < max_kept_views; ++i) plane.views |= i < kept ? bits[i] : 0;
    return {plane, sum / static_cast<float>(kept)};
  }
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace stereo
