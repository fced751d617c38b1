// What each operation gives for operands of any kind.
#pragma once

#include "base/expression/op.hpp"
#include "base/expression/value.hpp"

namespace tune::expression {

// A step is a node that is evaluated, or an item of a list that is made or read.
inline constexpr std::int64_t max_steps = 2'000'000;

// An operation of one operand, which is given twice, or of two. An operand that is an error is passed on, and
// a new error gets `position`.
Value apply(Op op, const Value& left, const Value& right, std::uint32_t position);

// Python's range() as a list. More than `max_items` are Error::too_many_steps.
Value make_range(const Value& start, const Value& stop, const Value& step, std::int64_t max_items);

// Python's ==, for values that are not errors.
bool equal(const Value& left, const Value& right);

// Such an error makes a constraint false. Any other is a mistake in the constraint.
inline bool is_undefined_arithmetic(Error error) {
  return error == Error::division_by_zero || error == Error::outside_domain;
}

// Which operand `and`, `or` or a conditional gives, by the first. Only that one need be evaluated.
inline std::size_t chosen_operand(Op op, const Value& first) {
  if (first.is_error()) return 0;
  if (op == Op::logical_and) return first.is_true() ? 1 : 0;
  if (op == Op::logical_or) return first.is_true() ? 0 : 1;
  return first.is_true() ? 1 : 2;
}

}  // namespace tune::expression
