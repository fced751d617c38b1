// An expression in a kernel's description, whose names and result are JSON values.
#pragma once

#include <functional>

#include "base/expression/expression.hpp"
#include "plugins/common/described.hpp"

namespace kernel {

using common::Json;

// Everything here throws BadInput, which quotes the expression and points at the place.
class Formula {
 public:
  explicit Formula(const std::string& text);

  [[nodiscard]] Json evaluate(const Json& names) const;
  // Refuses a result that is not a whole number from `least` up.
  [[nodiscard]] std::int64_t count(const Json& names, std::int64_t least) const;
  // Gives `store` each index `i` below `elements`, with the number that the formula gives for it.
  void for_each_element(const Json& names, std::size_t elements,
                        const std::function<void(std::size_t, double)>& store) const;

  void add_names(common::Names& names) const;
  // The text with the values of `constants` in place of their names, for a reader that does not know them.
  [[nodiscard]] std::string text_with(const Json& constants) const;

 private:
  tune::expression::Expression expression_;
};

}  // namespace kernel
