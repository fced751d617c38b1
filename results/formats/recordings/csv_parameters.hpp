// Gives the cells of one parameter's column their types.
#pragma once

#include <set>

#include "base/number_style.hpp"
#include "results/records/value.hpp"

namespace tune {

struct ParameterColumn {
  std::size_t index = 0;
  std::set<std::string> spellings;  // Of its cells, an empty one too.
  bool commas_are_text = false;     // As in "16,16" between commas.
};

// The value of each spelling. Different spellings of numbers stay different values: a column that holds both
// 3.1 and 3.10 is text. A number that `style` cannot settle is left out.
Values values_in(const ParameterColumn& column, const NumberStyle& style);

}  // namespace tune
