// The error bound of a low-precision search, which says what units must be rechecked.
//
// The search subtracts one centre from all vectors, and scores a unit w for a sample x as |w|^2 - 2 x.w. That
// is the squared distance less |x|^2, so the nearest unit scores lowest but for rounding. Every unit that
// scores within a margin of the lowest is a candidate, and its distance is then computed directly.
#pragma once

#include "plugins/common/host_device.hpp"

namespace som {

// Euclidean norms of one centred vector, or the largest of each over all units.
struct Norms {
  float vector = 0;
  float rounding_error = 0;  // Of the difference between the vector and its 16-bit form.
};

// The nearest unit scores at most this much above the lowest score. The Cauchy-Schwarz inequality bounds what
// rounding the operands does to a score; the summation is allowed a quarter of its worst case.
TUNE_HOST_DEVICE float recheck_margin(Norms sample, Norms units, int features) {
  constexpr float error_per_term = 0x1p-26F;  // A quarter of float's unit roundoff.
  constexpr int extra_terms = 128;            // For the roundings that do not grow with the features.
  const float sample_error = sample.rounding_error * units.vector;
  const float unit_error = (sample.vector + sample.rounding_error) * units.rounding_error;
  const float operand_error = 2 * (sample_error + unit_error);
  const float relative_error = static_cast<float>(features + extra_terms) * error_per_term;
  const float summation_error = relative_error * units.vector * (2 * sample.vector + units.vector);
  // The nearest unit's score may be too high, and the lowest score too low.
  return 2 * (operand_error + summation_error);
}

}  // namespace som
