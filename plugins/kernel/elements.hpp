// The types that arguments can have, known only at run time.
#pragma once

#include <tune/check.hpp>

#include <optional>
#include <vector>

namespace kernel {

using Bytes = std::vector<std::byte>;

struct ElementType {
  const char* name;
  const char* numpy;
  const char* in_c;
  std::size_t bytes;
  tune_element element;  // Types that the ABI has no name for travel as bytes.
  double accuracy;       // The default relative tolerance; 0 for integers.
  double (*load)(const std::byte*);
  void (*store)(std::byte*, double);  // Integers saturate.
};

// By any of its names, or T1's. Throws BadInput.
const ElementType& element_type(const std::string& name);

Bytes converted(const Bytes& values, const ElementType& from, const ElementType& to);

struct Closeness {
  // Without one, floats may be off by `accuracy` of their own size plus the root mean square of all, since
  // another order of summation changes a sum by a share of its terms.
  std::optional<tune::Tolerance> tolerance;
  std::optional<double> summed;  // Instead: a bound on the sum of all differences.
};

// Throws Wrong.
void require_close(const std::string& name, const ElementType& type, std::span<const std::byte> got,
                   std::span<const std::byte> expected, const Closeness& closeness);
// The given one, or else the type's own for these values.
tune::Tolerance tolerance_for(const ElementType& type, std::span<const std::byte> expected,
                              const Closeness& closeness);

}  // namespace kernel
