// A parsed expression. The language is a subset of Python, described under "Expressions" in docs/usage.md.
#pragma once

#include <set>

#include "base/expression/op.hpp"
#include "base/expression/value.hpp"

namespace tune::expression {

using NodeIndex = std::uint32_t;

struct Node {
  Op op = Op::constant;
  std::uint32_t position = 0;  // Of its operator or first character, in bytes.
  std::vector<NodeIndex> operands;
  Value constant;
  std::string name;
  NodeIndex loop = 0;  // The comprehension that a loop variable belongs to.
};

class Expression {
 public:
  // Throws InputError, as fail_at does.
  explicit Expression(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  // Each comes after its operands, and the last is the whole expression.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  // Those that need a value from outside, which a loop variable does not.
  [[nodiscard]] std::set<std::string> names() const;

 private:
  std::string text_;
  std::vector<Node> nodes_;
};

// Throws an InputError that names the column of `position`, and points at it under a copy of `text`.
[[noreturn]] void fail_at(std::string_view text, std::size_t position, std::string_view problem);

}  // namespace tune::expression
