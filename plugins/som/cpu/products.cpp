// The vectorised search and update. Highway compiles this file once for each instruction set.
//
// Both are built on one register-blocked micro-kernel over packed operands, as in Goto and van de Geijn,
// "Anatomy of high-performance matrix multiplication" (2008). Nothing here synchronises: a call runs on one
// thread, with that thread's scratch memory, and writes only its own samples or units.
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
constexpr std::size_t tile_columns = 2 * lanes;

// The micro-kernel: a tile of a matrix product, `Rows` high and two vectors wide, summed in registers. Each
// step of the depth adds an outer product: two vectors of the right operand times `Rows` broadcast numbers of
// the left.
// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vector type's attributes.
template <std::size_t Rows>
struct ProductTile {
  hn::Vec<Floats> sums[Rows][2];

  // `left` is [depth][row]; `right(k)` points at the two vectors of depth k.
  template <class Right>
  HWY_INLINE ProductTile(const float* left, std::size_t depth, const Right& right) {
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

  // As [row][tile_columns].
  HWY_INLINE void store(float* to) const {
#pragma GCC unroll 12
    for (std::size_t row = 0; row < Rows; ++row) {
      hn::StoreU(sums[row][0], Floats(), to + 2 * row * lanes);
      hn::StoreU(sums[row][1], Floats(), to + (2 * row + 1) * lanes);
    }
  }
};
// NOLINTEND(*-avoid-c-arrays)

// Short runs are summed in vectors of floats, and the runs in double precision, so that long rows stay
// accurate.
double squared_distance(const float* a, const float* b, std::size_t features) {
  constexpr int run_vectors = 16;
  double total = 0;
  std::size_t f = 0;
  while (f + lanes <= features) {
    auto sum = hn::Zero(Floats());
    for (int step = 0; step < run_vectors && f + lanes <= features; ++step, f += lanes) {
      const auto difference = hn::Sub(hn::LoadU(Floats(), a + f), hn::LoadU(Floats(), b + f));
      sum = hn::MulAdd(difference, difference, sum);
    }
    total += hn::GetLane(hn::SumOfLanes(Floats(), sum));
  }
  for (; f < features; ++f) total += (a[f] - b[f]) * (a[f] - b[f]);
  return total;
}

// Cuts the list down to its nearest unit, the first of equals. A lone candidate costs no distance.
void recheck(const PackedCodebook& codebook, const float* sample, Candidates& list) {
  const auto within_limit = [&](float score) { return score <= list.limit; };
  const bool contested =
      std::count_if(list.scores.begin(), list.scores.begin() + list.count, within_limit) > 1;
  double best_distance = HUGE_VAL;
  for (std::size_t i = 0; i < list.count; ++i) {
    if (!within_limit(list.scores[i])) continue;
    double distance = 0;
    if (contested) {
      const float* unit = codebook.vectors + list.units[i] * codebook.features;
      distance = squared_distance(sample, unit, codebook.features);
    }
    if (distance >= best_distance) continue;
    best_distance = distance;
    list.units[0] = list.units[i];
    list.scores[0] = list.scores[i];
  }
  list.count = 1;
}

// Scores one sample's row of a tile of dot products, and lists the units that are within the limit.
HWY_INLINE void add_candidates(const PackedCodebook& codebook, const float* sample, const float* products,
                               std::size_t first_unit, Candidates& list) {
  const auto scores_at = [&](std::size_t column) HWY_ATTR {
    return hn::NegMulAdd(hn::Set(Floats(), 2), hn::LoadU(Floats(), products + column),
                         hn::LoadU(Floats(), codebook.squared_norms + first_unit + column));
  };
  const auto lower = hn::Min(scores_at(0), scores_at(lanes));
  if (hn::AllFalse(Floats(), hn::Le(lower, hn::Set(Floats(), list.limit)))) return;

  const float min_score = hn::GetLane(hn::MinOfLanes(Floats(), lower));
  const bool beats_all_listed = min_score + 2 * list.margin < list.limit;
  if (beats_all_listed) list.count = 0;
  list.limit = std::min(list.limit, min_score + list.margin);

  for (std::size_t column = 0; column < tile_columns; column += lanes) {
    std::array<float, lanes> scores;  // NOLINT(*-member-init): stored next.
    hn::StoreU(scores_at(column), Floats(), scores.data());
    std::uint64_t bits = 0;
    hn::StoreMaskBits(Floats(), hn::Le(scores_at(column), hn::Set(Floats(), list.limit)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) {
      if (list.count == Candidates::capacity) recheck(codebook, sample, list);
      const std::size_t lane = hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
      list.units[list.count] = static_cast<std::int32_t>(first_unit + column + lane);
      list.scores[list.count] = scores[lane];
      ++list.count;
    }
  }
}

// Finds the best units of a chunk of samples, by margin.hpp's scores and recheck. A tile is `Rows` samples,
// and a vector lane is a unit. Products are never stored beyond one tile.
template <std::size_t Rows>
void search_in_tiles(const PackedCodebook& codebook, const float* samples, std::size_t count, float* packed,
                     Candidates* lists, std::int32_t* best_units) {
  const std::size_t features = codebook.features;

  // Centre the samples, and pack them as [tile][feature][row]. The last sample fills up the last tile.
  const std::size_t padded_count = common::round_up(count, Rows);
  for (std::size_t i = 0; i < padded_count; ++i) {
    const float* sample = samples + std::min(i, count - 1) * features;
    float* to = packed + i / Rows * Rows * features + i % Rows;
    for (std::size_t f = 0; f < features; ++f) to[f * Rows] = sample[f] - codebook.centre[f];
    const auto norm = static_cast<float>(std::sqrt(squared_distance(sample, codebook.centre, features)));
    lists[i] = {
        .margin = recheck_margin({.vector = norm}, {.vector = codebook.max_norm}, static_cast<int>(features)),
        .limit = std::numeric_limits<float>::max()};
  }

  // The units are the outer loop, so that the codebook is read from memory once for the whole chunk.
  std::array<float, Rows * tile_columns> products;  // NOLINT(*-member-init): stored before it is read.
  for (std::size_t unit = 0; unit < codebook.units; unit += tile_columns) {
    const float* panel = codebook.panels + unit / panel_units * panel_units * features + unit % panel_units;
    const auto units_at = [=](std::size_t f) { return panel + f * panel_units; };
    for (std::size_t first = 0; first < count; first += Rows) {
      ProductTile<Rows>(packed + first * features, features, units_at).store(products.data());
      const std::size_t end = std::min(count, first + Rows);
      for (std::size_t i = first; i < end; ++i)
        add_candidates(codebook, samples + i * features, &products[(i - first) * tile_columns], unit,
                       lists[i]);
    }
  }

  for (std::size_t i = 0; i < count; ++i) {
    recheck(codebook, samples + i * features, lists[i]);
    best_units[i] = lists[i].units[0];
  }
}

// A rectangle of the map. The ends are excluded.
struct Region {
  int first_row;
  int end_row;
  int first_column;
  int end_column;
};

// The units that a pass takes a line's sums from.
HWY_INLINE Region source_region(const SmoothingPass& smoothing, int line) {
  Region region{
      .first_row = 0, .end_row = smoothing.map.rows, .first_column = 0, .end_column = smoothing.map.columns};
  if (smoothing.pass == Pass::along_row) {
    region.first_row = line;
    region.end_row = line + 1;
  } else if (smoothing.pass == Pass::along_column) {
    region.first_column = line;
    region.end_column = line + 1;
  }
  return region;
}

// Lists the sources that have samples and a weight for any of `count` targets: their weights as
// [source][row], and where their sums start. Adds the weighted counts to `totals`, and returns the length of
// the list.
template <std::size_t Rows>
std::size_t list_sources(const SmoothingPass& smoothing, int line, int first, int count, float* weights,
                         std::size_t* sources, std::array<float, Rows>& totals) {
  const bool along_column = smoothing.pass == Pass::along_column;
  const Region region = source_region(smoothing, line);
  std::size_t listed = 0;
  for (int y = region.first_row; y < region.end_row; ++y) {
    const float* row_weights = nullptr;
    if (!along_column) {
      row_weights = smoothing.weights->from(line, y - line);
      if (row_weights[0] == 0) continue;  // Even the row's nearest unit is out of reach.
    }
    for (int x = region.first_column; x < region.end_column; ++x) {
      const std::size_t source = static_cast<std::size_t>(y) * smoothing.map.columns + x;
      if (smoothing.counts[source] == 0) continue;
      float* weight = weights + listed * Rows;
      float weight_sum = 0;
      for (int row = 0; row < static_cast<int>(Rows); ++row) {
        const int target = first + std::min(row, count - 1);
        if (along_column) {
          weight[row] = smoothing.weights->from(target, y - target)[0];
        } else {
          weight[row] = row_weights[x - target];
        }
        totals[row] += weight[row] * smoothing.counts[source];
        weight_sum += weight[row];
      }
      sources[listed] = source * smoothing.features;
      if (weight_sum > 0) ++listed;
    }
  }
  return listed;
}

// One pass of the update for `Rows` consecutive targets on a line of the map: the product of their weights
// with the sources' sums. A vector lane is a feature. The sums are read in place, so the last tile reads past
// a row's end, and those lanes are dropped.
template <std::size_t Rows>
void smooth_tile(const SmoothingPass& smoothing, int line, int first, float* weights, std::size_t* sources) {
  const int count = std::min<int>(Rows, smoothing.map.line_length(smoothing.pass) - first);
  const auto unit_of = [&](int row) -> std::size_t {
    return smoothing.map.unit_on_line(smoothing.pass, line, first + row);
  };
  std::array<float, Rows> totals{};
  const std::size_t depth = list_sources<Rows>(smoothing, line, first, count, weights, sources, totals);
  const bool last_pass = smoothing.new_counts == nullptr;
  if (!last_pass) {
    for (int row = 0; row < count; ++row) smoothing.new_counts[unit_of(row)] = totals[row];
  }

  std::array<float, Rows * tile_columns> products;  // NOLINT(*-member-init): stored before it is read.
  for (std::size_t f = 0; f < smoothing.features; f += tile_columns) {
    const auto sums_of = [sources, sums = smoothing.sums + f](std::size_t k) { return sums + sources[k]; };
    ProductTile<Rows>(weights, depth, sums_of).store(products.data());
    const std::size_t width = std::min(tile_columns, smoothing.features - f);
    for (int row = 0; row < count; ++row) {
      if (last_pass && totals[row] < min_total_weight) continue;
      const float scale = last_pass ? 1 / totals[row] : 1;
      float* to = smoothing.new_sums + unit_of(row) * smoothing.features + f;
      for (std::size_t i = 0; i < width; ++i) to[i] = scale * products[row * tile_columns + i];
    }
  }
}

void search_any_tile(const PackedCodebook& codebook, int tile, const float* samples, std::size_t count,
                     float* packed, Candidates* lists, std::int32_t* best_units) {
  auto* search = search_in_tiles<max_tile>;
  if (tile == 4) search = search_in_tiles<4>;
  if (tile == 6) search = search_in_tiles<6>;
  search(codebook, samples, count, packed, lists, best_units);
}

void smooth_any_tile(const SmoothingPass& smoothing, int tile, int line, int first, float* weights,
                     std::size_t* sources) {
  auto* run = smooth_tile<max_tile>;
  if (tile == 4) run = smooth_tile<4>;
  if (tile == 6) run = smooth_tile<6>;
  run(smoothing, line, first, weights, sources);
}

}  // namespace
}  // namespace som::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace som {

HWY_EXPORT(search_any_tile);
HWY_EXPORT(smooth_any_tile);

void find_best_units(const PackedCodebook& codebook, int tile, const float* samples, std::size_t count,
                     float* packed, Candidates* candidates, std::int32_t* best_units) {
  HWY_DYNAMIC_DISPATCH(search_any_tile)(codebook, tile, samples, count, packed, candidates, best_units);
}

void smooth(const SmoothingPass& smoothing, int tile, int line, int first, float* weights,
            std::size_t* sources) {
  HWY_DYNAMIC_DISPATCH(smooth_any_tile)(smoothing, tile, line, first, weights, sources);
}

}  // namespace som
#endif
