// Which units must be rechecked. A search scores a unit w for a sample x as |w|^2 - 2 x.w, after taking one
// centre from both, in a precision that is too low to choose between close units.
#pragma once

#include "plugins/common/host_device.hpp"

namespace som {

// Of a centred vector, or the largest of all units'.
struct Lengths {
  float length = 0;
  float rounding = 0;  // Of the vector that its conversion took away.
};

// The best unit scores at most this much above the least score. Rounding the operands is bounded by Cauchy
// and Schwarz's inequality; the sums are allowed a quarter of their worst case.
TUNE_HOST_DEVICE float recheck_window(Lengths sample, Lengths units, int features) {
  const float operands =
      2 * (sample.rounding * units.length + (sample.length + sample.rounding) * units.rounding);
  const float sums =
      static_cast<float>(features + 128) * 0x1p-26F * units.length * (2 * sample.length + units.length);
  return 2 * (operands + sums);
}

}  // namespace som
