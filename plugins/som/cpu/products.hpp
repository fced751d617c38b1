// One thread's share of the search and of the update. Both are matrix products, made `tile` rows at a time.
#pragma once

#include <array>

#include "plugins/som/grid.hpp"
#include "plugins/som/margin.hpp"

namespace som {

constexpr std::size_t panel_units = 32;  // Two of the widest vectors.
constexpr std::size_t max_tile = 12;     // A tile has 4, 6 or 12 rows.

// The units that may still be a sample's best, in order.
struct Candidates {
  static constexpr std::size_t capacity = 16;

  float margin = 0;
  float limit = 0;  // The lowest score so far, plus the margin.
  std::size_t count = 0;
  std::array<std::int32_t, capacity> units{};
  std::array<float, capacity> scores{};
};

// The codebook, and the form of it that the search multiplies.
struct PackedCodebook {
  std::size_t features = 0;
  std::size_t units = 0;
  const float* vectors = nullptr;  // The original: [unit][feature].
  const float* centre = nullptr;
  const float* panels = nullptr;         // Centred: [panel][feature][unit of the panel].
  const float* squared_norms = nullptr;  // Of the centred units; infinite for the padding.
  float max_norm = 0;
};

// `packed` and `candidates` are scratch memory for `count` samples, rounded up to whole tiles.
void find_best_units(const PackedCodebook& codebook, int tile, const float* samples, std::size_t count,
                     float* packed, Candidates* candidates, std::int32_t* best_units);

struct SmoothingPass {
  Map map;
  const WeightTable<float>* weights = nullptr;
  Pass pass = Pass::whole_map;
  std::size_t features = 0;
  const float* sums =
      nullptr;  // Readable for `panel_units` floats past their end. Unset where the count is 0.
  const float* counts = nullptr;
  float* new_sums = nullptr;
  float* new_counts = nullptr;  // Null in the last pass, which divides the new sums by them instead.
};

// Smooths `tile` units of one line of the map, from position `first` on. `weights` and `sources` are scratch
// memory: `tile` weights and one offset for each source unit.
void smooth(const SmoothingPass& smoothing, int tile, int line, int first, float* weights,
            std::size_t* sources);

}  // namespace som
