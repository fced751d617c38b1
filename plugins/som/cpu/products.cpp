// Highway compiles this file once for each instruction set. A tile of a product, two vectors wide, stays in
// registers.
#include "plugins/som/cpu/products.hpp"

#include <algorithm>
#include <limits>

#include "plugins/common/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/som/cpu/products.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace som::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, panel_units / 2>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());

// NOLINTBEGIN(*-avoid-c-arrays): vectors keep their attributes only so.
template <std::size_t Rows>
struct Tile {
  hn::Vec<Floats> sums[Rows][2];

  // `left` is by depth and row; `right(k)` points at two vectors.
  template <class Right>
  HWY_INLINE Tile(const float* left, std::size_t depth, const Right& right) {
#pragma GCC unroll 12
    for (std::size_t row = 0; row < Rows; ++row) sums[row][0] = sums[row][1] = hn::Zero(Floats());
    for (std::size_t k = 0; k < depth; ++k, left += Rows) {
      const auto low = hn::LoadU(Floats(), right(k));
      const auto high = hn::LoadU(Floats(), right(k) + lanes);
#pragma GCC unroll 12
      for (std::size_t row = 0; row < Rows; ++row) {
        const auto factor = hn::Set(Floats(), left[row]);
        sums[row][0] = hn::MulAdd(factor, low, sums[row][0]);
        sums[row][1] = hn::MulAdd(factor, high, sums[row][1]);
      }
    }
  }

  HWY_INLINE void store(float* to) const {
#pragma GCC unroll 12
    for (std::size_t row = 0; row < Rows; ++row) {
      hn::StoreU(sums[row][0], Floats(), to + 2 * row * lanes);
      hn::StoreU(sums[row][1], Floats(), to + (2 * row + 1) * lanes);
    }
  }
};
// NOLINTEND(*-avoid-c-arrays)

// Blocks are added up in double precision, so that long rows lose no accuracy.
double squared_distance(const float* a, const float* b, std::size_t features) {
  double total = 0;
  std::size_t f = 0;
  while (f + lanes <= features) {
    auto sum = hn::Zero(Floats());
    for (int step = 0; step < 16 && f + lanes <= features; ++step, f += lanes) {
      const auto difference = hn::Sub(hn::LoadU(Floats(), a + f), hn::LoadU(Floats(), b + f));
      sum = hn::MulAdd(difference, difference, sum);
    }
    total += hn::GetLane(hn::SumOfLanes(Floats(), sum));
  }
  for (; f < features; ++f) total += (a[f] - b[f]) * (a[f] - b[f]);
  return total;
}

// Leaves the one best unit, the first of equals.
void recheck(const PackedSearch& search, const float* sample, Shortlist& list) {
  const auto contends = [&](float score) { return score <= list.limit; };
  const bool contested = std::count_if(list.scores.begin(), list.scores.begin() + list.count, contends) > 1;
  double least = HUGE_VAL;
  for (std::size_t i = 0; i < list.count; ++i) {
    if (!contends(list.scores[i])) continue;
    const double exact =
        contested
            ? squared_distance(sample, search.codebook + list.units[i] * search.features, search.features)
            : 0;
    if (exact >= least) continue;
    least = exact;
    list.units[0] = list.units[i];
    list.scores[0] = list.scores[i];
  }
  list.count = 1;
}

HWY_INLINE void consider(const PackedSearch& search, const float* sample, const float* products,
                         std::size_t first_unit, Shortlist& list) {
  const auto score = [&](std::size_t at) HWY_ATTR {
    return hn::NegMulAdd(hn::Set(Floats(), 2), hn::LoadU(Floats(), products + at),
                         hn::LoadU(Floats(), search.squares + first_unit + at));
  };
  const auto lower = hn::Min(score(0), score(lanes));
  if (hn::AllFalse(Floats(), hn::Le(lower, hn::Set(Floats(), list.limit)))) return;
  const float least = hn::GetLane(hn::MinOfLanes(Floats(), lower));
  if (least + 2 * list.window < list.limit) list.count = 0;
  list.limit = std::min(list.limit, least + list.window);
  for (std::size_t at = 0; at < 2 * lanes; at += lanes) {
    std::array<float, lanes> scores;  // NOLINT(*-member-init): stored next.
    hn::StoreU(score(at), Floats(), scores.data());
    std::uint64_t close = 0;
    hn::StoreMaskBits(Floats(), hn::Le(score(at), hn::Set(Floats(), list.limit)),
                      reinterpret_cast<std::uint8_t*>(&close));
    for (; close != 0; close &= close - 1) {
      if (list.count == list.units.size()) recheck(search, sample, list);
      const std::size_t lane = hwy::Num0BitsBelowLS1Bit_Nonzero64(close);
      list.units[list.count] = static_cast<std::int32_t>(first_unit + at + lane);
      list.scores[list.count++] = scores[lane];
    }
  }
}

template <std::size_t Rows>
void search_in_tiles(const PackedSearch& search, const float* samples, std::size_t count, float* packed,
                     Shortlist* lists, std::int32_t* best_units) {
  const std::size_t features = search.features;
  for (std::size_t i = 0; i < common::round_up(count, Rows); ++i) {
    const float* sample = samples + std::min(i, count - 1) * features;
    float* to = packed + i / Rows * Rows * features + i % Rows;
    for (std::size_t f = 0; f < features; ++f) to[f * Rows] = sample[f] - search.centre[f];
    const auto length = static_cast<float>(std::sqrt(squared_distance(sample, search.centre, features)));
    lists[i] = {recheck_window({length, 0}, {search.longest, 0}, static_cast<int>(features)),
                std::numeric_limits<float>::max()};
  }
  std::array<float, Rows * 2 * lanes> products;  // NOLINT(*-member-init): stored before it is read.
  for (std::size_t unit = 0; unit < search.units; unit += 2 * lanes) {
    const float* panel = search.panels + unit / panel_units * panel_units * features + unit % panel_units;
    for (std::size_t first = 0; first < count; first += Rows) {
      Tile<Rows>(packed + first * features, features, [=](std::size_t f) {
        return panel + f * panel_units;
      }).store(products.data());
      for (std::size_t i = first; i < std::min(count, first + Rows); ++i)
        consider(search, samples + i * features, &products[(i - first) * 2 * lanes], unit, lists[i]);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    recheck(search, samples + i * features, lists[i]);
    best_units[i] = lists[i].units[0];
  }
}

// Lists the units that pull any of the tile's, with their weights, and adds up the weighted counts.
template <std::size_t Rows>
std::size_t list_sources(const SmoothingPass& job, int line, int first, int count, float* weights,
                         std::size_t* sources, std::array<float, Rows>& totals) {
  const bool down = job.pass == Pass::along_column;
  const bool in_row = job.pass == Pass::along_row;
  std::size_t depth = 0;
  const int end_y = in_row ? line + 1 : job.map.rows;
  const int first_x = down ? line : 0;
  const int end_x = down ? line + 1 : job.map.columns;
  for (int y = in_row ? line : 0; y < end_y; ++y) {
    const float* across = down ? nullptr : job.weights->from(line, y - line);
    if (!down && across[0] == 0) continue;
    for (int x = first_x; x < end_x; ++x) {
      const std::size_t source = static_cast<std::size_t>(y) * job.map.columns + x;
      if (job.counts[source] == 0) continue;
      float* weight = weights + depth * Rows;
      float any = 0;
      for (int row = 0; row < static_cast<int>(Rows); ++row) {
        const int at = first + std::min(row, count - 1);
        weight[row] = down ? job.weights->from(at, y - at)[0] : across[x - at];
        totals[row] += weight[row] * job.counts[source];
        any += weight[row];
      }
      sources[depth] = source * job.features;
      depth += any > 0 ? 1 : 0;
    }
  }
  return depth;
}

template <std::size_t Rows>
void smooth_tile(const SmoothingPass& job, int line, int first, float* weights, std::size_t* sources) {
  const bool down = job.pass == Pass::along_column;
  const int count = std::min<int>(Rows, (down ? job.map.rows : job.map.columns) - first);
  const auto unit_of = [&](int row) -> std::size_t {
    return down ? (first + row) * job.map.columns + line : line * job.map.columns + first + row;
  };
  std::array<float, Rows> totals{};
  const std::size_t depth = list_sources<Rows>(job, line, first, count, weights, sources, totals);
  const bool last = job.new_counts == nullptr;
  for (int row = 0; !last && row < count; ++row) job.new_counts[unit_of(row)] = totals[row];
  std::array<float, Rows * 2 * lanes> products;  // NOLINT(*-member-init): stored before it is read.
  for (std::size_t f = 0; f < job.features; f += 2 * lanes) {
    Tile<Rows>(weights, depth, [=, sums = job.sums + f](std::size_t k) {
      return sums + sources[k];
    }).store(products.data());
    const std::size_t width = std::min(2 * lanes, job.features - f);
    for (int row = 0; row < count; ++row) {
      if (last && totals[row] < least_total_weight) continue;
      const float scale = last ? 1 / totals[row] : 1;
      float* to = job.new_sums + unit_of(row) * job.features + f;
      for (std::size_t i = 0; i < width; ++i) to[i] = scale * products[row * 2 * lanes + i];
    }
  }
}

void search_any(const PackedSearch& search, int tile, const float* samples, std::size_t count, float* packed,
                Shortlist* lists, std::int32_t* best_units) {
  (tile == 4   ? search_in_tiles<4>
   : tile == 6 ? search_in_tiles<6>
               : search_in_tiles<max_tile>)(search, samples, count, packed, lists, best_units);
}

void smooth_any(const SmoothingPass& job, int tile, int line, int first, float* weights,
                std::size_t* sources) {
  (tile == 4   ? smooth_tile<4>
   : tile == 6 ? smooth_tile<6>
               : smooth_tile<max_tile>)(job, line, first, weights, sources);
}

}  // namespace
}  // namespace som::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace som {

HWY_EXPORT(search_any);
HWY_EXPORT(smooth_any);

void find_best_units(const PackedSearch& search, int tile, const float* samples, std::size_t count,
                     float* packed, Shortlist* lists, std::int32_t* best_units) {
  HWY_DYNAMIC_DISPATCH(search_any)(search, tile, samples, count, packed, lists, best_units);
}

void smooth(const SmoothingPass& smoothing, int tile, int line, int first, float* weights,
            std::size_t* sources) {
  HWY_DYNAMIC_DISPATCH(smooth_any)(smoothing, tile, line, first, weights, sources);
}

}  // namespace som
#endif
