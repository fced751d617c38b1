// The operations that an expression is made of.
#pragma once

#include <cstdint>

namespace tune::expression {

enum class Op : std::uint8_t {
  // Of one operand.
  negate,
  logical_not,
  to_boolean,
  abs,
  ceil,
  floor,
  round,
  to_integer,
  to_real,
  sqrt,
  log2,
  to_list,
  length,
  list_min,
  list_max,
  list_sum,

  // Of two.
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  round_to_digits,
  min,
  max,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  in,
  index,

  // These give one of their operands, and the first decides which.
  logical_and,
  logical_or,
  conditional,  // The condition, the value if it is true, and the value if not.

  // These make lists.
  list,
  range,          // Start, stop and step.
  comprehension,  // The list that it runs through, the condition, and the element.

  // These have a comprehension's operands, and stop at the first element that decides.
  all_of,
  any_of,

  // Of none.
  constant,
  name,
  loop_variable
};

}  // namespace tune::expression
