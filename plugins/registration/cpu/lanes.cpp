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
struct alignas(64) Row : std::array<T, lanes> {};

HWY_INLINE Vector load(const Row<float>& row) {
  return hn::Load(Floats(), row.data());
}

// Each lane's nearest targets so far, in order.
class Nearest {
 public:
  HWY_INLINE explicit Nearest(int k) : k_(k) {  // NOLINT(*-member-init): only k rows are used.
    for (int rank = 0; rank < k; ++rank) {
      distances_[rank].fill(INFINITY);
      indices_[rank].fill(0);
    }
  }

  void start_from(int lane, float distance, std::int32_t index) {
    distances_[0][lane] = distance;
    indices_[0][lane] = index;
  }

  [[nodiscard]] HWY_INLINE bool wants(Vector distance) const {
    return !hn::AllFalse(Floats(), hn::Lt(distance, load(distances_[k_ - 1])));
  }

  // From the far end, each rank takes the new target or the one before it, until no lane has one to move.
  HWY_INLINE void offer(Vector distance, std::int32_t index) {
    if (!wants(distance)) return;
    const auto own = hn::Set(Ints(), index);
    const auto closer = [&](int rank) HWY_ATTR {
      return hn::RebindMask(Ints(), hn::Lt(distance, load(distances_[rank])));
    };
    for (int rank = k_ - 1;; --rank) {
      const Vector least = hn::Min(distance, load(distances_[rank]));
      const auto kept = hn::IfThenElse(closer(rank), own, hn::Load(Ints(), indices_[rank].data()));
      if (rank == 0 || (rank % 8 == 0 && hn::AllFalse(Ints(), closer(rank - 1)))) {
        hn::Store(least, Floats(), distances_[rank].data());
        hn::Store(kept, Ints(), indices_[rank].data());
        return;
      }
      hn::Store(hn::IfThenElse(closer(rank - 1), hn::Load(Ints(), indices_[rank - 1].data()), kept), Ints(),
                indices_[rank].data());
      hn::Store(hn::Max(least, load(distances_[rank - 1])), Floats(), distances_[rank].data());
    }
  }

  void write(int lane, std::int32_t* result) const {
    for (int rank = 0; rank < k_; ++rank) result[rank] = indices_[rank][lane];
  }

 private:
  int k_;
  std::array<Row<float>, max_neighbours> distances_;
  std::array<Row<std::int32_t>, max_neighbours> indices_;
};

template <int Tile>
HWY_INLINE void offer_tile(const Row<float>* queries, const Clouds& targets, int cloud, int first,
                           Nearest& nearest) {
  Vector sums[Tile];  // NOLINT(*-avoid-c-arrays): vectors keep their attributes only so.
  for (Vector& sum : sums) sum = hn::Zero(Floats());
  const float* values = targets.row(cloud, 0) + first;
  for (int channel = 0; channel < targets.channels; ++channel, values += targets.points) {
#pragma GCC unroll 8
    for (int i = 0; i < Tile; ++i) {
      const Vector difference = hn::Sub(load(queries[channel]), hn::Set(Floats(), values[i]));
      sums[i] = hn::MulAdd(difference, difference, sums[i]);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Tile; ++i) nearest.offer(sums[i], first + i);
}

void try_all(const Search& search, int cloud, int first, int end, int tile) {
  std::array<Row<float>, max_channels> queries;  // NOLINT(*-member-init): filled for the channels in use.
  for (; first < end; first += lanes) {
    for (int channel = 0; channel < search.queries.channels; ++channel) {
      for (int lane = 0; lane < lanes; ++lane)
        queries[channel][lane] = search.queries.row(cloud, channel)[std::min(first + lane, end - 1)];
    }
    Nearest nearest(search.k);
    int target = 0;
    for (; tile == 8 && target + 8 <= search.targets.points; target += 8)
      offer_tile<8>(queries.data(), search.targets, cloud, target, nearest);
    for (; target + 4 <= search.targets.points; target += 4)
      offer_tile<4>(queries.data(), search.targets, cloud, target, nearest);
    for (; target < search.targets.points; ++target)
      offer_tile<1>(queries.data(), search.targets, cloud, target, nearest);
    for (int lane = 0; lane < std::min(lanes, end - first); ++lane)
      nearest.write(lane, search.result(cloud, first + lane));
  }
}

struct Queries {
  Row<float> x;
  Row<float> y;
  Row<float> z;

  [[nodiscard]] HWY_INLINE static Vector squares(Vector dx, Vector dy, Vector dz) {
    return hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Mul(dz, dz)));
  }
  [[nodiscard]] HWY_INLINE Vector distance_to(const Point& point) const {
    const auto along = [](const Row<float>& own, float other)
                           HWY_ATTR { return hn::Sub(load(own), hn::Set(Floats(), other)); };
    return squares(along(x, point.x), along(y, point.y), along(z, point.z));
  }
  [[nodiscard]] HWY_INLINE Vector distance_to(const Box& box) const {
    const auto along = [](const Row<float>& own, float low, float high) HWY_ATTR {
      return hn::Sub(load(own), hn::Min(hn::Max(load(own), hn::Set(Floats(), low)), hn::Set(Floats(), high)));
    };
    return squares(along(x, box.low.x, box.high.x), along(y, box.low.y, box.high.y),
                   along(z, box.low.z, box.high.z));
  }
};

// The leaves from `near` to `far` come first: they are likely the nearest, and so rule out the most.
HWY_INLINE void walk(const Index& index, int cloud, const Queries& queries, int near, int far,
                     Nearest& nearest) {
  const Box* boxes = index.boxes_of(cloud);
  const auto visit = [&](int leaf) HWY_ATTR {
    if (!nearest.wants(queries.distance_to(boxes[leaf]))) return;
    const Point* points = index.points_of(cloud) + leaf * index.leaf;
    for (int i = 0; i < index.leaf; ++i) nearest.offer(queries.distance_to(points[i]), points[i].index);
  };
  for (int leaf = near; leaf < far; ++leaf) visit(leaf);
  for (int branch = 0; branch < index.branches(); ++branch) {
    if (!nearest.wants(queries.distance_to(boxes[index.leaves + branch]))) continue;
    for (int leaf = branch * branch_leaves; leaf < std::min(index.leaves, (branch + 1) * branch_leaves);
         ++leaf) {
      if (leaf < near || leaf >= far) visit(leaf);
    }
  }
}

void try_near(const Search& search, const Index& order, const Index& targets, int cloud, int first, int end) {
  for (; first < end; first += lanes) {
    const auto query_of = [&](int lane) {
      return order.points_of(cloud)[std::min(first + lane, end - 1)].index;
    };
    Queries queries;  // NOLINT(*-member-init): filled next.
    Nearest nearest(search.k);
    for (int lane = 0; lane < lanes; ++lane) {
      const Point query = point_of(search.queries, cloud, query_of(lane));
      queries.x[lane] = query.x;
      queries.y[lane] = query.y;
      queries.z[lane] = query.z;
      if (search.within_itself()) continue;
      const Point start = first_guess(search, cloud, query);
      nearest.start_from(lane, std::min(query.squared_distance(start), search.reach), start.index);
    }
    const int near = std::max(0, first - search.k) / targets.leaf;
    const int far = std::min(targets.leaves, (first + lanes + search.k) / targets.leaf + 1);
    walk(targets, cloud, queries, near, search.within_itself() ? far : near, nearest);
    for (int lane = 0; lane < std::min(lanes, end - first); ++lane)
      nearest.write(lane, search.result(cloud, query_of(lane)));
  }
}

}  // namespace
}  // namespace registration::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace registration {

HWY_EXPORT(try_all);
HWY_EXPORT(try_near);

void search_all(const Search& search, int cloud, int first, int end, int tile) {
  HWY_DYNAMIC_DISPATCH(try_all)(search, cloud, first, end, tile);
}

void search_index(const Search& search, const Index& queries, const Index& targets, int cloud, int first,
                  int end) {
  HWY_DYNAMIC_DISPATCH(try_near)(search, queries, targets, cloud, first, end);
}

}  // namespace registration
#endif
