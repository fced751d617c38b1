// The steps of an epoch on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "plugins/som/grid.hpp"
#include "plugins/som/window.hpp"

namespace som {

// Packed matrices are padded with zeros to multiples of these, which is what tensor cores want.
constexpr int row_multiple = 256;
constexpr int feature_multiple = 64;
// Sums may be read this far past their end.
constexpr int slab_features = 256;

// A unit's sums start on a cache line of their own.
TUNE_HOST_DEVICE std::size_t sums_pitch(int features) {
  return features == 1 ? 1 : common::round_up(features, 32);
}

// What packing learns for the whole epoch. It starts as zeros.
struct Frame {
  float extent;  // Of a few centred units and samples; it chooses the scale that suits 16 bits.
  Lengths units;
};

struct Packed {
  void* values = nullptr;  // Half or float.
  bool halves = false;
  int rows = 0;  // Without the padding.
  int features = 0;
  Lengths* lengths = nullptr;  // Of samples.
  float* squares = nullptr;    // Of units' lengths; infinite for the padding.

  [[nodiscard]] TUNE_HOST_DEVICE int padded_rows() const { return common::round_up(rows, row_multiple); }
  [[nodiscard]] TUNE_HOST_DEVICE int pitch() const { return common::round_up(features, feature_multiple); }
};

// What a search keeps of 32 units for one sample: the least score, and which are within the window of it.
struct alignas(8) Group {
  float least;
  unsigned close;
};
constexpr int group_units = 32;

struct Search {
  Packed samples;
  Packed units;
  const Frame* frame;
  Group* groups;  // By sample.

  [[nodiscard]] TUNE_HOST_DEVICE int groups_each() const { return units.padded_rows() / group_units; }
};

void find_centre(const float* codebook, int units, const float* data, std::size_t samples, int features,
                 float* centre, Frame* frame, cudaStream_t stream);
void pack(const float* rows, const float* centre, const Packed& packed, Frame* frame, cudaStream_t stream);

// On tensor cores, without storing the products. A tile is 128 or 256 each way, but not 256 both; the depth
// is 32 or 64.
void search_in_tiles(const Search& search, int tile_samples, int tile_units, int depth, cudaStream_t stream);
// From `products` of all padded units and samples, by unit.
void group_products(const Search& search, const float* products, cudaStream_t stream);

struct Sums {
  float* sums = nullptr;  // By unit; null if only the best units are wanted.
  float* counts = nullptr;
  // To sort a chunk by unit: room for 2 + 2 units + 3 samples. Null for atomic sums.
  int* sorting = nullptr;
};

// Rechecks the close units in single precision, and adds each sample to its best one's sum.
void choose_and_add(const Search& search, const float* samples, const float* codebook,
                    std::int32_t* best_units, const Sums& sums, cudaStream_t stream);

struct Smoothing {
  Map map;
  Neighbourhood neighbourhood;
  int features;
  const float* sums;
  const float* counts;
  float* between;  // Between two passes: room for the sums. Null for one pass over the whole map.
  float* totals;   // Room for 2 units and a slab.
  int* occupied;   // Room for the units and the rows.
  float* codebook;
};

void smooth(const Smoothing& smoothing, cudaStream_t stream);

}  // namespace som
