// One thread's share of the search and of the update. Both are matrix products, a `tile` of rows at a time.
#pragma once

#include <array>

#include "plugins/som/grid.hpp"
#include "plugins/som/window.hpp"

namespace som {

constexpr std::size_t panel_units = 32;
constexpr std::size_t max_tile = 12;  // A tile has 4, 6 or 12 rows.

// The units that may still be a sample's best.
struct Shortlist {
  float window = 0;
  float limit = 0;  // The least score so far, plus the window.
  std::size_t count = 0;
  std::array<std::int32_t, 16> units{};
  std::array<float, 16> scores{};
};

struct PackedSearch {
  std::size_t features = 0;
  std::size_t units = 0;
  const float* codebook = nullptr;
  const float* centre = nullptr;
  const float* panels = nullptr;   // The centred codebook, by panel, feature and unit.
  const float* squares = nullptr;  // Of the centred units' lengths; infinite for the padding.
  float longest = 0;
};

// `packed` and `lists` have room for `count` samples, rounded up to whole tiles.
void find_best_units(const PackedSearch& search, int tile, const float* samples, std::size_t count,
                     float* packed, Shortlist* lists, std::int32_t* best_units);

struct SmoothingPass {
  Map map;
  const WeightTable<float>* weights = nullptr;
  Pass pass = Pass::whole_map;
  std::size_t features = 0;
  const float* sums = nullptr;  // Readable for a panel past their end. Where the count is 0, they are unset.
  const float* counts = nullptr;
  float* new_sums = nullptr;
  float* new_counts = nullptr;  // Null in the last pass, whose sums are divided by them.
};

// For `tile` units from `first` on, along the map's column or else row `line`. `weights` has room for a tile
// of each source, and `sources` for each.
void smooth(const SmoothingPass& smoothing, int tile, int line, int first, float* weights,
            std::size_t* sources);

}  // namespace som
