// The steps of an epoch of Kohonen's batch map on the device: pack, search, sum and smooth.
//
// All steps are launched on one stream, so each sees everything that the steps before it wrote.
#pragma once

#include <cuda_runtime_api.h>

#include "plugins/som/grid.hpp"
#include "plugins/som/margin.hpp"

namespace som {

// Packed matrices are padded with zeros to multiples of these, so that the search has no partial tiles.
constexpr int row_multiple = 256;
constexpr int feature_multiple = 64;

// The features that one block sums or smooths. Smoothing reads whole tiles, so up to this far past the sums'
// end.
constexpr int feature_tile = 256;

// The floats from one unit's sums to the next's. Each starts a cache line; counts, as one feature, are dense.
TUNE_HOST_DEVICE std::size_t sums_pitch(int features) {
  constexpr int cache_line_floats = 32;
  return features == 1 ? 1 : common::round_up(features, cache_line_floats);
}

// What packing measures for the whole epoch.
struct EpochStatistics {
  float extent;  // The largest centred value of a few units and samples. It sets the scale for 16 bits.
  Norms max_unit_norms;
};

// Samples or units, centred, scaled and padded. Row-major.
struct PackedMatrix {
  void* values = nullptr;  // Half or float.
  bool is_half = false;
  int rows = 0;  // Without the padding.
  int features = 0;
  Norms* norms = nullptr;          // For each row; only samples have them.
  float* squared_norms = nullptr;  // For each row, infinite for the padding; only units have them.

  [[nodiscard]] TUNE_HOST_DEVICE int padded_rows() const { return common::round_up(rows, row_multiple); }
  [[nodiscard]] TUNE_HOST_DEVICE int pitch() const { return common::round_up(features, feature_multiple); }
};

// What a search keeps of one sample's scores for a group of consecutive units.
struct alignas(8) Group {
  float min_score;
  unsigned candidates;  // Bit i is set if the group's unit i scores within the margin of `min_score`.
};
constexpr int group_units = 32;

// The operands and the result of searching one chunk of samples.
struct Search {
  PackedMatrix samples;
  PackedMatrix units;
  const EpochStatistics* statistics;
  Group* groups;  // [padded sample][group]

  [[nodiscard]] TUNE_HOST_DEVICE int groups_per_sample() const { return units.padded_rows() / group_units; }
};

// Starts an epoch: resets `statistics`, and writes `centre` and the extent.
void find_centre(const float* codebook, int units, const float* data, std::size_t samples, int features,
                 float* centre, EpochStatistics* statistics, cudaStream_t stream);
void pack(const float* rows, const float* centre, const PackedMatrix& packed, EpochStatistics* statistics,
          cudaStream_t stream);

// Fills in the groups on tensor cores, without storing the products. A tile is 128 or 256 each way, but not
// 256 both; the depth is 32 or 64.
void search_in_tiles(const Search& search, int tile_samples, int tile_units, int depth, cudaStream_t stream);
// Fills in the groups from stored dot products, [padded unit][padded sample].
void group_products(const Search& search, const float* products, cudaStream_t stream);

// The samples, added up by best unit.
struct Sums {
  float* sums = nullptr;  // [unit][sums_pitch]; null if only the best units are wanted.
  float* counts = nullptr;
  int* sort_scratch = nullptr;  // Of `sort_scratch_size`. Null to add with atomics instead of sorting.
};

// The ints that it takes to sort a chunk's samples by unit.
constexpr std::size_t sort_scratch_size(std::size_t units, std::size_t samples) {
  return 2 + 2 * units + 3 * samples;
}

// Rechecks the candidates in single precision, and adds each sample to its best unit's sum.
void choose_and_add(const Search& search, const float* samples, const float* codebook,
                    std::int32_t* best_units, const Sums& sums, cudaStream_t stream);

struct Smoothing {
  Map map;
  Neighbourhood neighbourhood;
  int features;
  const float* sums;
  const float* counts;
  float* row_sums;  // As large as `sums`, for a pass along the rows. Null for one pass over the whole map.
  float* totals;    // Room for twice the units, and a feature tile.
  int* occupied;    // Room for the units and the map's rows.
  float* codebook;
};

// Moves each unit to the mean of the samples, weighted by the neighbourhood.
void smooth(const Smoothing& smoothing, cudaStream_t stream);

}  // namespace som
