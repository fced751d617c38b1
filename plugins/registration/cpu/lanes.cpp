// Exact k nearest neighbours with a query in each lane of a vector, by brute force or through the index.
//
// - Work: a call owns a range of one cloud's queries, and takes them a vector (up to 16) at a time. All lanes
//   meet the same target at once, so a target is a broadcast and no load is a gather. Lanes past the range
//   repeat its last query.
// - Memory: queries and the lists of neighbours are transposed, as [channel][lane] and [rank][lane], on the
//   stack.
// - Synchronisation: none; a call reads and writes only the results of its own queries.
//
// Highway compiles this file once for each instruction set.
#include "plugins/registration/cpu/lanes.hpp"

#include <algorithm>
#include <array>

#include "plugins/common/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/registration/cpu/lanes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace registration::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
constexpr int lanes = hn::MaxLanes(Floats());

template <class T>
struct alignas(64) PerLane : std::array<T, lanes> {};

HWY_INLINE Vector load(const PerLane<float>& row) {
  return hn::Load(Floats(), row.data());
}

// Each lane's k nearest targets so far, by ascending squared distance.
class LaneTopK {
 public:
  HWY_INLINE explicit LaneTopK(int k) : k_(k) {  // NOLINT(*-member-init): only k rows are used.
    for (int rank = 0; rank < k; ++rank) {
      distances_[rank].fill(INFINITY);
      indices_[rank].fill(0);
    }
  }

  // Sets a lane's only entry, where k is 1.
  void seed(int lane, float distance, std::int32_t index) {
    distances_[0][lane] = distance;
    indices_[0][lane] = index;
  }

  [[nodiscard]] HWY_INLINE bool any_improves(Vector distance) const {
    return !hn::AllFalse(Floats(), hn::Lt(distance, load(distances_[k_ - 1])));
  }

  // One step of an insertion sort in all lanes. From the far end, each rank takes the new target or the entry
  // before it. Every few ranks it tests whether any lane still has an entry to move.
  HWY_INLINE void consider(Vector distance, std::int32_t index) {
    if (!any_improves(distance)) return;
    constexpr int ranks_per_test = 8;
    const auto new_index = hn::Set(Ints(), index);
    const auto closer = [&](int rank) HWY_ATTR {
      return hn::RebindMask(Ints(), hn::Lt(distance, load(distances_[rank])));
    };
    for (int rank = k_ - 1;; --rank) {
      const Vector nearer = hn::Min(distance, load(distances_[rank]));
      const auto kept = hn::IfThenElse(closer(rank), new_index, hn::Load(Ints(), indices_[rank].data()));
      if (rank == 0 || (rank % ranks_per_test == 0 && hn::AllFalse(Ints(), closer(rank - 1)))) {
        hn::Store(nearer, Floats(), distances_[rank].data());
        hn::Store(kept, Ints(), indices_[rank].data());
        return;
      }
      hn::Store(hn::IfThenElse(closer(rank - 1), hn::Load(Ints(), indices_[rank - 1].data()), kept), Ints(),
                indices_[rank].data());
      hn::Store(hn::Max(nearer, load(distances_[rank - 1])), Floats(), distances_[rank].data());
    }
  }

  void write(int lane, std::int32_t* result) const {
    for (int rank = 0; rank < k_; ++rank) result[rank] = indices_[rank][lane];
  }

 private:
  int k_;
  std::array<PerLane<float>, max_neighbours> distances_;
  std::array<PerLane<std::int32_t>, max_neighbours> indices_;
};

// Considers `Tile` targets from `first` on. Their sums are independent, which hides the latency of a
// multiply-add.
template <int Tile>
HWY_INLINE void consider_tile(const PerLane<float>* queries, const Clouds& targets, int cloud, int first,
                              LaneTopK& nearest) {
  Vector sums[Tile];  // NOLINT(*-avoid-c-arrays): vectors keep their attributes only so.
  for (Vector& sum : sums) sum = hn::Zero(Floats());
  const float* values = targets.row(cloud, 0) + first;
  for (int channel = 0; channel < targets.channels; ++channel) {
#pragma GCC unroll 8
    for (int i = 0; i < Tile; ++i) {
      const Vector difference = hn::Sub(load(queries[channel]), hn::Set(Floats(), values[i]));
      sums[i] = hn::MulAdd(difference, difference, sums[i]);
    }
    values += targets.points;
  }
#pragma GCC unroll 8
  for (int i = 0; i < Tile; ++i) nearest.consider(sums[i], first + i);
}

// Tries every target. A distance is a sum of squared differences, since the form with a dot product cancels.
void brute_force(const Search& search, int cloud, int first, int end, int tile) {
  std::array<PerLane<float>, max_channels> queries;  // NOLINT(*-member-init): filled for the channels in use.
  for (; first < end; first += lanes) {
    for (int channel = 0; channel < search.queries.channels; ++channel) {
      for (int lane = 0; lane < lanes; ++lane)
        queries[channel][lane] = search.queries.row(cloud, channel)[std::min(first + lane, end - 1)];
    }
    LaneTopK nearest(search.k);
    int target = 0;
    if (tile == 8) {
      for (; target + 8 <= search.targets.points; target += 8)
        consider_tile<8>(queries.data(), search.targets, cloud, target, nearest);
    }
    for (; target + 4 <= search.targets.points; target += 4)
      consider_tile<4>(queries.data(), search.targets, cloud, target, nearest);
    for (; target < search.targets.points; ++target)
      consider_tile<1>(queries.data(), search.targets, cloud, target, nearest);
    for (int lane = 0; lane < std::min(lanes, end - first); ++lane)
      nearest.write(lane, search.result(cloud, first + lane));
  }
}

// A vector of 3D queries. Its distances are squared.
struct Queries {
  PerLane<float> x;
  PerLane<float> y;
  PerLane<float> z;

  [[nodiscard]] HWY_INLINE static Vector squares(Vector dx, Vector dy, Vector dz) {
    return hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Mul(dz, dz)));
  }
  [[nodiscard]] HWY_INLINE Vector distance_to(const Point& point) const {
    const auto along = [](const PerLane<float>& own, float other)
                           HWY_ATTR { return hn::Sub(load(own), hn::Set(Floats(), other)); };
    return squares(along(x, point.x), along(y, point.y), along(z, point.z));
  }
  [[nodiscard]] HWY_INLINE Vector distance_to(const Box& box) const {
    const auto along = [](const PerLane<float>& own, float low, float high) HWY_ATTR {
      return hn::Sub(load(own), hn::Min(hn::Max(load(own), hn::Set(Floats(), low)), hn::Set(Floats(), high)));
    };
    return squares(along(x, box.low.x, box.high.x), along(y, box.low.y, box.high.y),
                   along(z, box.low.z, box.high.z));
  }
};

// Branch and bound for all lanes as one packet: a box is skipped if it is no nearer than the k-th neighbour
// so far in every lane. The `seed` leaves come first: they are likely the nearest, and so rule out the most.
HWY_INLINE void traverse(const Index& index, int cloud, const Queries& queries, int first_seed, int end_seed,
                         LaneTopK& nearest) {
  const Box* boxes = index.boxes_of(cloud);
  const auto visit = [&](int leaf) HWY_ATTR {
    if (!nearest.any_improves(queries.distance_to(boxes[leaf]))) return;
    const Point* points = index.points_of(cloud) + leaf * index.leaf_size;
    for (int i = 0; i < index.leaf_size; ++i)
      nearest.consider(queries.distance_to(points[i]), points[i].index);
  };
  for (int leaf = first_seed; leaf < end_seed; ++leaf) visit(leaf);
  for (int branch = 0; branch < index.branches(); ++branch) {
    if (!nearest.any_improves(queries.distance_to(boxes[index.leaves + branch]))) continue;
    for (int leaf = branch * leaves_per_branch;
         leaf < std::min(index.leaves, (branch + 1) * leaves_per_branch); ++leaf) {
      if (leaf < first_seed || leaf >= end_seed) visit(leaf);
    }
  }
}

// Searches for the queries at the positions from `first` to `end` of `order`, the queries' own index.
void traverse_index(const Search& search, const Index& order, const Index& targets, int cloud, int first,
                    int end) {
  for (; first < end; first += lanes) {
    const auto query_of = [&](int lane) {
      return order.points_of(cloud)[std::min(first + lane, end - 1)].index;
    };
    Queries queries;  // NOLINT(*-member-init): filled next.
    LaneTopK nearest(search.k);
    for (int lane = 0; lane < lanes; ++lane) {
      const Point query = point_of(search.queries, cloud, query_of(lane));
      queries.x[lane] = query.x;
      queries.y[lane] = query.y;
      queries.z[lane] = query.z;
      if (search.is_self_search()) continue;
      const Point guess = first_guess(search, cloud, query);
      nearest.seed(lane, std::min(query.squared_distance(guess), search.max_squared_distance), guess.index);
    }
    // A self-search is seeded with the leaves within k positions of these queries along the curve.
    const int first_seed = std::max(0, first - search.k) / targets.leaf_size;
    const int end_seed = std::min(targets.leaves, (first + lanes + search.k) / targets.leaf_size + 1);
    traverse(targets, cloud, queries, first_seed, search.is_self_search() ? end_seed : first_seed, nearest);
    for (int lane = 0; lane < std::min(lanes, end - first); ++lane)
      nearest.write(lane, search.result(cloud, query_of(lane)));
  }
}

}  // namespace
}  // namespace registration::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace registration {

HWY_EXPORT(brute_force);
HWY_EXPORT(traverse_index);

void search_all(const Search& search, int cloud, int first, int end, int tile) {
  HWY_DYNAMIC_DISPATCH(brute_force)(search, cloud, first, end, tile);
}

void search_index(const Search& search, const Index& queries, const Index& targets, int cloud, int first,
                  int end) {
  HWY_DYNAMIC_DISPATCH(traverse_index)(search, queries, targets, cloud, first, end);
}

}  // namespace registration
#endif
