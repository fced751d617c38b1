// How far an output may be from its reference, and the comparison itself.
#pragma once

#include <string>
#include <vector>

#include "plugins/python/elements.hpp"

namespace python {

// Sizes of a reference's finite elements, from a sample.
struct Magnitudes {
  double scale = 0;  // Their root mean square, without those above `ceiling`.
  double largest = 0;
  double ceiling = 0;  // Larger ones are masks, such as -1e9, which say nothing of the others' errors.
};

// Elements that are as they were in `before`, if that is given, are no part of the result.
Magnitudes magnitudes_of(const Elements& values, const void* before = nullptr);

bool is_finite(const Elements& values);

// Between two evaluations.
struct Difference {
  double largest = 0;  // Of the elements that are finite in both.
  double root_mean_square = 0;
  std::size_t newly_non_finite = 0;  // Elements that are finite in only one.
};

Difference difference_of(const Elements& values, const void* others);

// An element passes if it is off by at most `absolute + relative * |expected| + share * scale`. The scale is
// the whole output's or its neighbours', whichever is larger: the error of a sum is a share of its terms.
struct Allowance {
  double relative = 0;
  double absolute = 0;
  double share = 0;
  Magnitudes magnitudes;

  [[nodiscard]] double typical() const { return absolute + (relative + share) * magnitudes.scale; }
};

// Throws tune::Wrong. NaN and infinities must be where the reference has them. With a `shape`, the message
// has an index for each of its axes.
void compare(const std::string& name, const std::vector<std::size_t>& shape, const Elements& expected,
             const void* got, const Allowance& allowance);

}  // namespace python
