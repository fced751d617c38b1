// The spatial index: a bounding volume hierarchy of two levels over points in the order of a Hilbert curve.
//
// A leaf is a run of consecutive points, a branch is a run of consecutive leaves, and each has a bounding
// box. Queries are put in such an order too, so that those of one warp or vector need mostly the same leaves.
#pragma once

#include <bit>
#include <cmath>

#include "plugins/registration/search.hpp"

namespace registration {

constexpr int leaves_per_branch = 32;

struct alignas(16) Point {
  float x;
  float y;
  float z;
  std::int32_t index;  // In its cloud.

  [[nodiscard]] TUNE_HOST_DEVICE float squared_distance(const Point& other) const {
    return (x - other.x) * (x - other.x) + (y - other.y) * (y - other.y) + (z - other.z) * (z - other.z);
  }
};

TUNE_HOST_DEVICE Point point_of(const Clouds& clouds, int cloud, int index) {
  return {clouds.row(cloud, 0)[index], clouds.row(cloud, 1)[index], clouds.row(cloud, 2)[index], index};
}

// A target whose distance bounds an ICP query's search: its last match, or at first any target.
TUNE_HOST_DEVICE Point first_guess(const Search& search, int cloud, const Point& query) {
  const int target = search.warm_start ? *search.result(cloud, query.index) : 0;
  return point_of(search.targets, cloud, target);
}

// Its square overflows, so a padding point is infinitely far from every query.
constexpr float padding_coordinate = 1e30F;

TUNE_HOST_DEVICE Point padding_point() {
  return {.x = padding_coordinate, .y = padding_coordinate, .z = padding_coordinate, .index = 0};
}

// An axis-aligned bounding box, empty by default.
struct Box {
  Point low{INFINITY, INFINITY, INFINITY, 0};
  Point high{-INFINITY, -INFINITY, -INFINITY, 0};

  TUNE_HOST_DEVICE void include(const Box& other) {
    low = {common::min(low.x, other.low.x), common::min(low.y, other.low.y), common::min(low.z, other.low.z),
           0};
    high = {common::max(high.x, other.high.x), common::max(high.y, other.high.y),
            common::max(high.z, other.high.z), 0};
  }

  // Between the nearest points of the two boxes; 0 if they overlap.
  [[nodiscard]] TUNE_HOST_DEVICE float squared_distance(const Box& other) const {
    const auto gap = [](float before, float after) {
      if (before > 0) return before;
      return common::max(after, 0.0F);
    };
    const float x = gap(low.x - other.high.x, other.low.x - high.x);
    const float y = gap(low.y - other.high.y, other.low.y - high.y);
    const float z = gap(low.z - other.high.z, other.low.z - high.z);
    return x * x + y * y + z * z;
  }
};

// The bits of a Hilbert key for each axis: enough for about one point in a cell. A large cloud is mostly a
// scan, whose points crowd on surfaces, so it gets as many as fit in a key of 32 bits.
inline int hilbert_bits(int points) {
  constexpr int large_cloud = 8192;
  constexpr int max_bits = 10;
  if (points > large_cloud) return max_bits;
  return common::ceil_div(static_cast<int>(std::bit_width(static_cast<unsigned>(points))), 3);
}

// A point's position along the Hilbert curve through a cube round `bounds`, with 2^bits cells on a side.
// Skilling, "Programming the Hilbert curve", AIP Conference Proceedings 707, 2004.
TUNE_HOST_DEVICE unsigned hilbert_key(const Point& point, const Box& bounds, int bits) {
  constexpr float min_side = 1e-30F;         // All points may be the same.
  constexpr float just_under_one = 0.9999F;  // Keeps the cube's far faces in the last cell.
  const float side = fmaxf(fmaxf(bounds.high.x - bounds.low.x, bounds.high.y - bounds.low.y),
                           fmaxf(bounds.high.z - bounds.low.z, min_side));
  const float scale = just_under_one * static_cast<float>(1 << bits) / side;
  auto x = static_cast<unsigned>((point.x - bounds.low.x) * scale);
  auto y = static_cast<unsigned>((point.y - bounds.low.y) * scale);
  auto z = static_cast<unsigned>((point.z - bounds.low.z) * scale);
  unsigned key = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    const unsigned lower_bits = (1U << bit) - 1;
    // Without a branch: if the axis has this bit, inverts the lower bits of x, and else exchanges them with
    // its own.
    const auto invert_or_exchange = [&](unsigned& axis) {
      const unsigned ones_if_set = 0U - (axis >> bit & 1);
      const unsigned exchanged = (x ^ axis) & lower_bits & ~ones_if_set;
      axis ^= exchanged;
      x ^= exchanged | (lower_bits & ones_if_set);
    };
    key = key << 3 | (x >> bit & 1) << 2 | (y >> bit & 1) << 1 | (z >> bit & 1);
    invert_or_exchange(x);
    invert_or_exchange(y);
    invert_or_exchange(z);
  }
  // The interleaved bits are a Gray code, which a prefix XOR decodes.
  for (int shift = 1; shift < 32; shift *= 2) key ^= key >> shift;
  return key;
}

struct Index {
  int leaf_size = 0;        // In points.
  int leaves = 0;           // In each cloud.
  Point* points = nullptr;  // By cloud; the last leaf is padded.
  Box* boxes = nullptr;     // By cloud: the leaves', then the branches'.

  [[nodiscard]] TUNE_HOST_DEVICE int branches() const { return common::ceil_div(leaves, leaves_per_branch); }
  [[nodiscard]] TUNE_HOST_DEVICE Point* points_of(int cloud) const {
    return points + static_cast<std::size_t>(cloud) * leaves * leaf_size;
  }
  [[nodiscard]] TUNE_HOST_DEVICE Box* boxes_of(int cloud) const {
    return boxes + static_cast<std::size_t>(cloud) * (leaves + branches());
  }
};

}  // namespace registration
