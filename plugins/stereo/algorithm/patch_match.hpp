// PatchMatch at one pixel: start from a coarser or a random plane, take over neighbours' planes, refine.
//
// Slanted planes follow Bleyer et al., "PatchMatch Stereo", BMVC 2011. The red-black schedule follows
// Galliani et al., "Massively parallel multiview stereopsis by surface normal diffusion", ICCV 2015, and the
// choice of the cheapest neighbour in each region follows Xu and Tao, "Multi-scale geometric consistency
// guided multi-view stereo", CVPR 2019.
#pragma once

#include "plugins/stereo/algorithm/matching.hpp"

namespace stereo {

// A plane's tilt is the tangent of its angle to the image plane, along one axis.
inline constexpr float max_tilt = 6;
// Below this cost, a finer level does not look for a different surface.
inline constexpr float converged_cost = 0.2F;
// In pixels of parallax: a near or a far neighbour's plane that is this close to the current one is not
// scored.
inline constexpr float same_near_pixels = 0.3F;
inline constexpr float same_far_pixels = 3;
// A plane that is this many pixels of parallax from the current one is a jump to another surface. Below the
// coarsest level, it must cost less than jump_cost_factor times the current cost, less jump_cost_margin.
inline constexpr float jump_pixels = 1;
inline constexpr float jump_cost_factor = 0.9F;
inline constexpr float jump_cost_margin = 0.02F;

TUNE_HOST_DEVICE std::uint32_t all_views(const Level& level) {
  return 0xFFFFFFFFU >> (32 - level.source_count);
}

TUNE_HOST_DEVICE std::size_t index_of(const Level& level, int x, int y) {
  return static_cast<std::size_t>(y) * level.image.width + x;
}

TUNE_HOST_DEVICE bool contains(const Level& level, int x, int y) {
  return x >= 0 && y >= 0 && x < level.image.width && y < level.image.height;
}

// The same plane, described from a pixel (dx, dy) further on.
TUNE_HOST_DEVICE Plane propagated(Plane plane, float dx, float dy) {
  plane.inverse_depth += dx * plane.per_column + dy * plane.per_row;
  return plane;
}

TUNE_HOST_DEVICE Plane clamp_plane(const Level& level, Plane plane) {
  plane.inverse_depth = clamped(plane.inverse_depth, level.min_inverse_depth, level.max_inverse_depth);
  const float steepest = max_tilt * plane.inverse_depth / level.fx;
  plane.per_column = clamped(plane.per_column, -steepest, steepest);
  plane.per_row = clamped(plane.per_row, -steepest, steepest);
  return plane;
}

// Rotates the plane at random, by up to about `radians` around each axis.
TUNE_HOST_DEVICE Plane perturb_normal(const Level& level, Plane plane, float radians, PixelRandom& random) {
  const float unit = plane.inverse_depth / level.fx;
  const float max_change =
      radians * (unit + (plane.per_column * plane.per_column + plane.per_row * plane.per_row) / unit);
  plane.per_column += max_change * random.symmetric();
  plane.per_row += max_change * random.symmetric();
  return plane;
}

TUNE_HOST_DEVICE Plane random_plane(const Level& level, PixelRandom& random) {
  const float span = level.max_inverse_depth - level.min_inverse_depth;
  const Plane fronto_parallel{.inverse_depth = level.min_inverse_depth + span * random.unit(),
                              .per_column = 0,
                              .per_row = 0,
                              .views = all_views(level)};
  constexpr float max_radians = 2;
  return perturb_normal(level, fronto_parallel, max_radians * random.unit(), random);
}

// The plane that the photometric maps hold at a pixel.
TUNE_HOST_DEVICE Plane photometric_plane(const Level& level, int x, int y) {
  const float* normal = level.start_normals + index_of(level, x, y);
  const std::size_t pixels = index_of(level, 0, level.image.height);
  const float per_column = normal[0] / level.fx;
  const float per_row = normal[pixels] / level.fy;
  const float inverse_depth = 1 / level.start_depths[index_of(level, x, y)];
  const float scale = inverse_depth / (per_column * (static_cast<float>(x) - level.cx) +
                                       per_row * (static_cast<float>(y) - level.cy) + normal[2 * pixels]);
  return {.inverse_depth = inverse_depth,
          .per_column = scale * per_column,
          .per_row = scale * per_row,
          .views = all_views(level)};
}

template <class Sampler>
TUNE_HOST_DEVICE void store(const Matcher<Sampler>& matcher, const ScoredPlane& best) {
  matcher.level.planes[index_of(matcher.level, matcher.x, matcher.y)] = best.plane;
  matcher.level.costs[index_of(matcher.level, matcher.x, matcher.y)] = best.cost;
}

// Gives the pixel its first plane: the photometric pass's, a random one, or the coarser level's, upsampled.
template <class Sampler>
TUNE_HOST_DEVICE void initialise(const Matcher<Sampler>& matcher) {
  const Level& level = matcher.level;
  Plane plane;  // NOLINT(*-member-init)
  if constexpr (is_geometric<Sampler>) {
    plane = photometric_plane(level, matcher.x, matcher.y);
  } else if (level.coarser == nullptr) {
    PixelRandom random(level.key, matcher.x, matcher.y);
    plane = random_plane(level, random);
  } else {
    const int x = common::min(matcher.x / 2, level.coarser_width - 1);
    const int y = common::min(matcher.y / 2, level.coarser_height - 1);
    plane = level.coarser[static_cast<std::size_t>(y) * level.coarser_width + x];
    plane.per_column /= 2;
    plane.per_row /= 2;
    plane = propagated(plane, static_cast<float>(matcher.x - 2 * x) - 0.5F,
                       static_cast<float>(matcher.y - 2 * y) - 0.5F);
    plane.views = all_views(level);  // Each level selects its views afresh.
  }
  store(matcher, matcher.score(clamp_plane(level, plane), infinite_cost));
}

// A policy of propagation has `count` candidates, of which the first `near_count` are near. Its call gives a
// candidate's plane as seen from (x, y), or false if there is none.
//
// Red-black propagation: every pixel that it reads is an odd number of steps away. It has the other colour,
// and so is not being written. Candidates 0 to 3 are the cheapest near pixel in the directions left, up,
// right and down, and 4 to 7 the cheapest far one.
struct CheckerboardNeighbours {
  static constexpr int count = 8;
  static constexpr int near_count = 4;
  static constexpr int pixels_per_region = 5;

  // A near region is the wedge (1, 0), (2, +-1), (3, +-2). A far one is the ray 5, 9, ... 21.
  static constexpr int ray_start = 5;
  static constexpr int ray_step = 4;

  TUNE_HOST_DEVICE bool operator()(const Level& level, int x, int y, int candidate, Plane& plane) const {
    const int sign = (candidate & 2) - 1;
    const int dx = (candidate & 1) != 0 ? 0 : sign;
    const int dy = sign - dx;
    const bool far = candidate >= near_count;
    float best_cost = infinite_cost;
    int best_x = 0;
    int best_y = 0;
    STEREO_UNROLL
    for (int i = 0; i < pixels_per_region; ++i) {
      const int spread = (i + 1) / 2;
      const int side = i % 2 * 2 - 1;
      const int along = far ? ray_start + ray_step * i : 1 + spread;
      const int across = far ? 0 : spread * side;
      const int other_x = x + along * dx + across * dy;
      const int other_y = y + along * dy + across * dx;
      const float cost =
          contains(level, other_x, other_y) ? level.costs[index_of(level, other_x, other_y)] : infinite_cost;
      best_x = cost < best_cost ? other_x : best_x;
      best_y = cost < best_cost ? other_y : best_y;
      best_cost = common::min(cost, best_cost);
    }
    if (best_cost == infinite_cost) return false;
    plane = propagated(level.planes[index_of(level, best_x, best_y)], static_cast<float>(x - best_x),
                       static_cast<float>(y - best_y));
    return true;
  }
};

// Sequential propagation: the one candidate is the pixel that the sweep has just left.
struct SweepNeighbour {
  static constexpr int count = 1;
  static constexpr int near_count = 1;
  int dx;
  int dy;

  TUNE_HOST_DEVICE bool operator()(const Level& level, int x, int y, int /*candidate*/, Plane& plane) const {
    if (!contains(level, x - dx, y - dy)) return false;
    plane = propagated(level.planes[index_of(level, x - dx, y - dy)], static_cast<float>(dx),
                       static_cast<float>(dy));
    return true;
  }
};

// Whether the two planes put every sample of the window in nearly the same place.
TUNE_HOST_DEVICE bool nearly_equal(const Level& level, const Plane& a, const Plane& b, float pixels) {
  const float difference = std::fabs(a.inverse_depth - b.inverse_depth) +
                           2 * (std::fabs(a.per_column - b.per_column) + std::fabs(a.per_row - b.per_row));
  return difference < pixels * level.inverse_depth_per_pixel;
}

// In the order in which they are tried. A level that only refines stops before perturb_normal_only.
enum Refinement : std::uint8_t {
  perturb_depth_only,
  perturb_both,
  perturb_normal_only,
  restart,
  refinement_count
};

// Varies `best` at random, less with each iteration. False if this refinement is not worth scoring.
TUNE_HOST_DEVICE bool refine(const Level& level, const ScoredPlane& best, int refinement, int iteration,
                             PixelRandom& random, Plane& plane) {
  if (refinement == restart) {
    plane = random_plane(level, random);
    if (level.coarser != nullptr) plane.views = best.plane.views;
    return level.coarser == nullptr || best.cost > converged_cost;
  }
  // In the first iteration. A change of depth or normal alone is larger than one of both.
  constexpr float pixels_alone = 1;
  constexpr float pixels_with_normal = 0.3F;
  constexpr float radians_alone = 0.5F;
  constexpr float radians_with_depth = 0.15F;
  const float scale = 1 / static_cast<float>(1 + iteration);
  const float pixels = refinement == perturb_depth_only ? pixels_alone : pixels_with_normal;
  const float radians = refinement == perturb_normal_only ? radians_alone : radians_with_depth;
  plane = best.plane;
  if (refinement != perturb_normal_only)
    plane.inverse_depth += scale * pixels * level.inverse_depth_per_pixel * random.symmetric();
  if (refinement != perturb_depth_only) plane = perturb_normal(level, plane, scale * radians, random);
  return true;
}

// One iteration at one pixel: scores the neighbours' planes and then random refinements, and keeps the best.
// `pass` keys the random numbers, and must differ between the visits of one iteration.
template <class Sampler, class Neighbours>
TUNE_HOST_DEVICE void improve(const Matcher<Sampler>& matcher, Neighbours neighbours, int iteration,
                              int pass) {
  const Level& level = matcher.level;
  PixelRandom random(level.key + 1 + pass, matcher.x, matcher.y);
  ScoredPlane best{level.planes[index_of(level, matcher.x, matcher.y)],
                   level.costs[index_of(level, matcher.x, matcher.y)]};
  const int candidates = level.refine_only ? Neighbours::near_count : Neighbours::count;
  const int steps = candidates + (level.refine_only ? perturb_normal_only : refinement_count);
  // Propagation and refinement share one loop, so that the large, inlined scoring code exists once.
  STEREO_NO_UNROLL
  for (int step = 0; step < steps; ++step) {
    Plane plane;  // NOLINT(*-member-init)
    const float same_pixels = step < Neighbours::near_count ? same_near_pixels : same_far_pixels;
    bool worth_scoring = false;
    if (step < candidates) {
      worth_scoring = neighbours(level, matcher.x, matcher.y, step, plane) &&
                      !nearly_equal(level, plane, best.plane, same_pixels);
    } else {
      worth_scoring = refine(level, best, step - candidates, iteration, random, plane);
    }
    if (!worth_scoring) continue;
    // A jump must gain more than noise could, or flat regions would lose what the coarser level found.
    const bool jump = level.coarser != nullptr && !nearly_equal(level, plane, best.plane, jump_pixels);
    const float bound = jump ? jump_cost_factor * best.cost - jump_cost_margin : best.cost;
    if (bound <= 0) continue;
    const ScoredPlane scored = matcher.score(clamp_plane(level, plane), bound);
    if (scored.cost < bound) best = scored;
  }
  store(matcher, best);
}

}  // namespace stereo
