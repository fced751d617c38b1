// Exact arithmetic on the integers that a double cannot hold.
#pragma once

#include "base/expression/op.hpp"
#include "base/expression/value.hpp"

namespace tune::expression {

// For a number that a double may not hold.
Value make_big_integer(std::int64_t number);

// These two give a plain integer where one holds the result, and an infinite real from 2^1024 on.
Value parse_integer(std::string_view digits, int base);
// Operands are whole numbers of any kind, and a divisor is not zero. `op` is one that gives an integer or a
// truth value for integers.
Value apply_to_big_integers(Op op, const Value& left, const Value& right);

// The nearest double to a number of any kind.
double to_double(const Value& number);

}  // namespace tune::expression
