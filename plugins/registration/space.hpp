// The spatial index: points in the order of a Hilbert curve, a box round each leaf of them, and a box round
// each branch of leaves. Queries are put in such an order too, so that those of a warp or vector need the
// same leaves.
#pragma once

#include <bit>
#include <cmath>

#include "plugins/registration/search.hpp"

namespace registration {

constexpr int branch_leaves = 32;

struct alignas(16) Point {
  float x;
  float y;
  float z;
  std::int32_t index;

  [[nodiscard]] TUNE_HOST_DEVICE float squared_distance(const Point& other) const {
    return (x - other.x) * (x - other.x) + (y - other.y) * (y - other.y) + (z - other.z) * (z - other.z);
  }
};

TUNE_HOST_DEVICE Point point_of(const Clouds& clouds, int cloud, int index) {
  return {clouds.row(cloud, 0)[index], clouds.row(cloud, 1)[index], clouds.row(cloud, 2)[index], index};
}

// In ICP, a query's last match bounds its search.
TUNE_HOST_DEVICE Point first_guess(const Search& search, int cloud, const Point& query) {
  return point_of(search.targets, cloud, search.repeat ? *search.result(cloud, query.index) : 0);
}

// Its distance to anything is infinite.
TUNE_HOST_DEVICE Point padding_point() {
  return {1e30F, 1e30F, 1e30F, 0};
}

struct Box {
  Point low{INFINITY, INFINITY, INFINITY, 0};
  Point high{-INFINITY, -INFINITY, -INFINITY, 0};

  TUNE_HOST_DEVICE void include(const Box& other) {
    low = {common::min(low.x, other.low.x), common::min(low.y, other.low.y), common::min(low.z, other.low.z),
           0};
    high = {common::max(high.x, other.high.x), common::max(high.y, other.high.y),
            common::max(high.z, other.high.z), 0};
  }

  [[nodiscard]] TUNE_HOST_DEVICE float squared_gap(const Box& other) const {
    const auto gap = [](float before, float after) { return before > 0 ? before : after > 0 ? after : 0; };
    const float x = gap(low.x - other.high.x, other.low.x - high.x);
    const float y = gap(low.y - other.high.y, other.low.y - high.y);
    const float z = gap(low.z - other.high.z, other.low.z - high.z);
    return x * x + y * y + z * z;
  }
};

// For each axis. A large cloud is mostly a scan, whose points crowd on surfaces.
inline int curve_bits(int points) {
  return points > 8192 ? 10 : (static_cast<int>(std::bit_width(static_cast<unsigned>(points))) + 2) / 3;
}

// Skilling, "Programming the Hilbert curve", AIP Conference Proceedings 707, 2004.
TUNE_HOST_DEVICE unsigned curve_position(const Point& point, const Box& all, int bits) {
  const float side =
      fmaxf(fmaxf(all.high.x - all.low.x, all.high.y - all.low.y), fmaxf(all.high.z - all.low.z, 1e-30F));
  const float scale = 0.9999F * static_cast<float>(1 << bits) / side;
  auto x = static_cast<unsigned>((point.x - all.low.x) * scale);
  auto y = static_cast<unsigned>((point.y - all.low.y) * scale);
  auto z = static_cast<unsigned>((point.z - all.low.z) * scale);
  unsigned position = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    const unsigned below = (1U << bit) - 1;
    const auto turn = [&](unsigned& axis) {
      const unsigned set = 0U - (axis >> bit & 1);
      const unsigned swapped = (x ^ axis) & below & ~set;
      axis ^= swapped;
      x ^= swapped | (below & set);
    };
    position = position << 3 | (x >> bit & 1) << 2 | (y >> bit & 1) << 1 | (z >> bit & 1);
    turn(x);
    turn(y);
    turn(z);
  }
  // Those bits are a Gray code.
  for (int shift = 1; shift < 32; shift *= 2) position ^= position >> shift;
  return position;
}

struct Index {
  int leaf = 0;  // Points in one.
  int leaves = 0;
  Point* points = nullptr;  // By cloud; the last leaf is padded.
  Box* boxes = nullptr;     // By cloud: the leaves', then the branches'.

  [[nodiscard]] TUNE_HOST_DEVICE int branches() const { return common::ceil_div(leaves, branch_leaves); }
  [[nodiscard]] TUNE_HOST_DEVICE Point* points_of(int cloud) const {
    return points + static_cast<std::size_t>(cloud) * leaves * leaf;
  }
  [[nodiscard]] TUNE_HOST_DEVICE Box* boxes_of(int cloud) const {
    return boxes + static_cast<std::size_t>(cloud) * (leaves + branches());
  }
};

}  // namespace registration
