// PatchMatch at one pixel: start from a coarser or a random plane, take over neighbours' planes, refine.
#pragma once

#include "plugins/stereo/algorithm/matching.hpp"

namespace stereo {

// A plane's tilt is the tangent of its angle to the image plane, along one axis.
inline constexpr float max_tilt = 6;
inline constexpr float unbounded = 2;
// Below this cost, a finer level does not look for a different surface.
inline constexpr float settled_cost = 0.2F;
// In pixels of parallax: how close a neighbour's plane must be to count as the same, and how far to be a
// leap.
inline constexpr float same_near_pixels = 0.3F;
inline constexpr float same_far_pixels = 3;
inline constexpr float leap_pixels = 1;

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
TUNE_HOST_DEVICE Plane moved(Plane plane, float dx, float dy) {
  plane.inverse_depth += dx * plane.per_column + dy * plane.per_row;
  return plane;
}

TUNE_HOST_DEVICE Plane within_limits(const Level& level, Plane plane) {
  plane.inverse_depth = clamped(plane.inverse_depth, level.least_inverse_depth, level.most_inverse_depth);
  const float steepest = max_tilt * plane.inverse_depth / level.fx;
  plane.per_column = clamped(plane.per_column, -steepest, steepest);
  plane.per_row = clamped(plane.per_row, -steepest, steepest);
  return plane;
}

// Turns the plane by up to about `radians` around each axis.
TUNE_HOST_DEVICE Plane turned(const Level& level, Plane plane, float radians, PixelRandom& random) {
  const float unit = plane.inverse_depth / level.fx;
  const float reach =
      radians * (unit + (plane.per_column * plane.per_column + plane.per_row * plane.per_row) / unit);
  plane.per_column += reach * random.symmetric();
  plane.per_row += reach * random.symmetric();
  return plane;
}

TUNE_HOST_DEVICE Plane random_plane(const Level& level, PixelRandom& random) {
  const float span = level.most_inverse_depth - level.least_inverse_depth;
  const Plane facing{level.least_inverse_depth + span * random.unit(), 0, 0, all_views(level)};
  return turned(level, facing, 2 * random.unit(), random);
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
  return {inverse_depth, scale * per_column, scale * per_row, all_views(level)};
}

template <class Sampler>
TUNE_HOST_DEVICE void store(const Matcher<Sampler>& at, const Scored& best) {
  at.level.planes[index_of(at.level, at.x, at.y)] = best.plane;
  at.level.costs[index_of(at.level, at.x, at.y)] = best.cost;
}

template <class Sampler>
TUNE_HOST_DEVICE void initialise(const Matcher<Sampler>& at) {
  const Level& level = at.level;
  Plane plane;  // NOLINT(*-member-init)
  if constexpr (is_geometric<Sampler>) {
    plane = photometric_plane(level, at.x, at.y);
  } else if (level.coarser == nullptr) {
    PixelRandom random(level.key, at.x, at.y);
    plane = random_plane(level, random);
  } else {
    const int x = common::min(at.x / 2, level.coarser_width - 1);
    const int y = common::min(at.y / 2, level.coarser_height - 1);
    plane = level.coarser[static_cast<std::size_t>(y) * level.coarser_width + x];
    plane.per_column /= 2;
    plane.per_row /= 2;
    plane = moved(plane, static_cast<float>(at.x - 2 * x) - 0.5F, static_cast<float>(at.y - 2 * y) - 0.5F);
    plane.views = all_views(level);  // Each level selects its views afresh.
  }
  store(at, at.score(within_limits(level, plane), unbounded));
}

// Red-black propagation: all these pixels have the other colour, so none is being written. Candidates 0 to
// 3 are the cheapest near pixel in each direction, 4 to 7 the cheapest far one.
struct CheckerboardNeighbours {
  static constexpr int count = 8;
  static constexpr int near_count = 4;

  TUNE_HOST_DEVICE bool operator()(const Level& level, int x, int y, int candidate, Plane& plane) const {
    const int sign = (candidate & 2) - 1;
    const int dx = (candidate & 1) != 0 ? 0 : sign;
    const int dy = sign - dx;
    const bool far = candidate >= near_count;
    float least = unbounded;
    int best_x = 0;
    int best_y = 0;
    STEREO_UNROLL
    for (int i = 0; i < 5; ++i) {
      // Near: a wedge, (1, 0), (2, +-1), (3, +-2). Far: a ray, 5 to 21.
      const int along = far ? 5 + 4 * i : 1 + (i + 1) / 2;
      const int across = far ? 0 : (i + 1) / 2 * (i % 2 * 2 - 1);
      const int other_x = x + along * dx + across * dy;
      const int other_y = y + along * dy + across * dx;
      const float cost =
          contains(level, other_x, other_y) ? level.costs[index_of(level, other_x, other_y)] : unbounded;
      best_x = cost < least ? other_x : best_x;
      best_y = cost < least ? other_y : best_y;
      least = common::min(cost, least);
    }
    if (least == unbounded) return false;
    plane = moved(level.planes[index_of(level, best_x, best_y)], static_cast<float>(x - best_x),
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
    plane =
        moved(level.planes[index_of(level, x - dx, y - dy)], static_cast<float>(dx), static_cast<float>(dy));
    return true;
  }
};

// Whether the two planes put every sample of the window in nearly the same place.
TUNE_HOST_DEVICE bool alike(const Level& level, const Plane& a, const Plane& b, float pixels) {
  const float apart = std::fabs(a.inverse_depth - b.inverse_depth) +
                      2 * (std::fabs(a.per_column - b.per_column) + std::fabs(a.per_row - b.per_row));
  return apart < pixels * level.inverse_depth_per_pixel;
}

enum Refinement : std::uint8_t { shift, shift_and_turn, turn, start_over, refinements };

// Varies `best` at random, less with each iteration. False if this refinement is not worth scoring.
TUNE_HOST_DEVICE bool refine(const Level& level, const Scored& best, int refinement, int iteration,
                             PixelRandom& random, Plane& plane) {
  if (refinement == start_over) {
    plane = random_plane(level, random);
    if (level.coarser != nullptr) plane.views = best.plane.views;
    return level.coarser == nullptr || best.cost > settled_cost;
  }
  const float scale = 1 / static_cast<float>(1 + iteration);
  const float pixels = refinement == shift ? 1 : 0.3F;
  const float radians = refinement == turn ? 0.5F : 0.15F;
  plane = best.plane;
  if (refinement != turn)
    plane.inverse_depth += scale * pixels * level.inverse_depth_per_pixel * random.symmetric();
  if (refinement != shift) plane = turned(level, plane, scale * radians, random);
  return true;
}

// `pass` keys the random numbers, and must differ between the visits of one iteration.
template <class Sampler, class Neighbours>
TUNE_HOST_DEVICE void improve(const Matcher<Sampler>& at, Neighbours neighbours, int iteration, int pass) {
  const Level& level = at.level;
  PixelRandom random(level.key + 1 + pass, at.x, at.y);
  Scored best{level.planes[index_of(level, at.x, at.y)], level.costs[index_of(level, at.x, at.y)]};
  const int candidates = level.sharpens_only ? Neighbours::near_count : Neighbours::count;
  const int steps = candidates + (level.sharpens_only ? turn : refinements);
  // One loop, so that the scoring code exists once.
  STEREO_LOOP
  for (int step = 0; step < steps; ++step) {
    Plane plane;  // NOLINT(*-member-init)
    const float same_pixels = step < Neighbours::near_count ? same_near_pixels : same_far_pixels;
    const bool wanted = step < candidates ? neighbours(level, at.x, at.y, step, plane) &&
                                                !alike(level, plane, best.plane, same_pixels)
                                          : refine(level, best, step - candidates, iteration, random, plane);
    if (!wanted) continue;
    // A leap must earn more than noise could, or flat regions would lose what the coarser level found.
    const bool leap = level.coarser != nullptr && !alike(level, plane, best.plane, leap_pixels);
    const float bound = leap ? 0.9F * best.cost - 0.02F : best.cost;
    if (bound <= 0) continue;
    const Scored scored = at.score(within_limits(level, plane), bound);
    if (scored.cost < bound) best = scored;
  }
  store(at, best);
}

}  // namespace stereo
