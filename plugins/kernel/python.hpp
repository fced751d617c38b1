// The part of Python that sizes, grids and T1 files use. It is parsed and evaluated here; nothing is
// executed.
#pragma once

#include "plugins/common/described.hpp"

namespace kernel {

using common::Json;

// Numbers, text, True and False; arithmetic, comparisons, `in`, logic and `if else`; lists, indexing and
// comprehensions; range, list, len, min, max, sum, abs, int, float, ceil, floor, sqrt and log2.
// Everything here throws BadInput, which quotes the expression and names what is not supported.
class Python {
 public:
  explicit Python(const std::string& text);

  [[nodiscard]] Json evaluate(const Json& names) const;
  // Refuses a result that is not a whole number from `least` up.
  [[nodiscard]] std::int64_t count(const Json& names, std::int64_t least) const;
  // In the language of constraints: all that does not depend on `parameters` is worked out from `constants`.
  [[nodiscard]] std::string as_constraint(const Json& constants, const Json& parameters) const;
  void add_names(common::Names& names) const;

  struct Node {  // NOLINT(misc-no-recursion): copying a tree is.
    // An operator, or one of: value, name, call, list, index, if, for.
    std::string op;
    Json value;  // Of a value; the name of a name, a function or a comprehension's variable.
    std::vector<Node> operands;
  };

 private:
  std::string text_;
  Node root_;
};

Python::Node parse_python(std::string_view text);

}  // namespace kernel
