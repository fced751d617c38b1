// Where a table's features lie, and how large they are.
#pragma once

#include <span>
#include <vector>

namespace som {

struct FeatureScales {
  std::vector<float> largest;  // The largest absolute value, in the samples and the starting codebook.
  std::vector<float> typical;  // The median absolute value of the samples, zeros aside.
  bool has_negative_sample = false;
};

FeatureScales scales_of(std::span<const float> data, std::span<const float> start, std::size_t features);

// Moves to 0 each feature whose samples lie far from it for their spread, such as 1e6 + [0, 1). Single
// precision cannot average those: its rounding is as large as the spread, so that nothing tells a trained map
// from an untrained one. The samples move exactly, and so the distances between them stay the same.
// Returns what was subtracted from each feature.
std::vector<float> remove_offsets(std::span<float> data, std::span<float> start, std::size_t features);

}  // namespace som
