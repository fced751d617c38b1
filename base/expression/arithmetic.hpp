// Python's arithmetic on the numbers that a double holds. It is inline, since listing a space mostly does
// this.
#pragma once

#include "base/expression/op.hpp"
#include "base/expression/value.hpp"

namespace tune::expression {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

// A whole number that a double holds exactly, be it an integer or a real.
inline bool is_small_whole(const Value& value) {
  if (value.kind() <= Kind::integer) return true;
  const double number = value.number();
  return std::abs(number) < Value::exact_limit &&
         number == static_cast<double>(static_cast<std::int64_t>(number));
}

// Python's remainder has the sign of the divisor, and C's that of the dividend.
template <class Number>
Number with_sign_of_divisor(const Number& remainder, const Number& divisor) {
  if (remainder != 0 && (remainder < 0) != (divisor < 0)) return remainder + divisor;
  return remainder;
}

[[gnu::always_inline]] inline double modulo(const Value& dividend, const Value& divisor) {
  if (!is_small_whole(dividend) || !is_small_whole(divisor))
    return with_sign_of_divisor(std::fmod(dividend.number(), divisor.number()), divisor.number());
  // fmod would give the same, but slowly.
  const auto a = static_cast<std::int64_t>(dividend.number());
  const auto b = static_cast<std::int64_t>(divisor.number());
  if (b == 0) return undefined;
  return static_cast<double>(with_sign_of_divisor(a % b, b));
}

inline double floor_divide(const Value& dividend, const Value& divisor) {
  const double a = dividend.number();
  const double b = divisor.number();
  if (b == 0) return undefined;
  if (is_small_whole(dividend) && is_small_whole(divisor)) return std::floor(a / b);
  // Rounding could lift a / b to a whole number, yet 1 // 0.1 is 9. So divide what leaves no remainder.
  const double remainder = std::fmod(a, b);
  double quotient = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) quotient -= 1;
  const double below = std::floor(quotient);
  return quotient - below > 0.5 ? below + 1 : below;
}

inline double power(double base, double exponent) {
  if (std::isunordered(base, exponent) || (base == 0 && exponent < 0)) return undefined;
  if (exponent == 2) return base * base;  // The usual case, for which pow is slow.
  return std::pow(base, exponent);
}

// `direction` is 1 for a shift to the left, and -1 for one to the right.
inline double shift(const Value& number, const Value& count, int direction) {
  if (!is_small_whole(number) || !is_small_whole(count) || count.number() < 0 || count.number() > 64)
    return undefined;
  return std::floor(std::ldexp(number.number(), direction * static_cast<int>(count.number())));
}

// A negative number has the bits of its two's complement.
template <class Integer>
Integer combine_bits(Op op, const Integer& left, const Integer& right) {
  if (op == Op::bit_and) return left & right;
  if (op == Op::bit_or) return left | right;
  return left ^ right;
}

// Text is no number, but constraints compare it as often as numbers. False if either operand is not text.
[[gnu::always_inline]] inline bool compare_text(const Value& left, const Value& right, bool true_if_equal,
                                                Value& result) {
  if (left.kind() != Kind::text || right.kind() != Kind::text) return false;
  result.set_boolean((left.text() == right.text()) == true_if_equal);
  return true;
}

// Stores the result and returns true if the operands and the result are booleans, integers or reals. Any
// other operand reads as NaN and so gives false, as do an error and an integer's overflow. A unary operation
// gets its operand twice.
[[gnu::always_inline]] inline bool apply_to_numbers(Op op, const Value& left, const Value& right,
                                                    Value& result) {
  const double a = left.number();
  const double b = right.number();
  const auto number = [&](double value) {
    return result.set_number(arithmetic_kind(left.kind(), right.kind()), value);
  };
  const auto boolean = [&](bool truth) {
    if (std::isunordered(a, b)) return false;
    result.set_boolean(truth);
    return true;
  };
  const auto operand = [&](const Value& chosen) {
    if (std::isunordered(a, b)) return false;
    result.assign(chosen);
    return true;
  };
  switch (op) {
    case Op::negate:
      return number(-a);
    case Op::logical_not:
      return boolean(a == 0);
    case Op::to_boolean:
      return boolean(a != 0);
    case Op::abs:
      return number(std::abs(a));
    case Op::ceil:
      return result.set_number(Kind::integer, std::ceil(a));
    case Op::floor:
      return result.set_number(Kind::integer, std::floor(a));
    case Op::to_integer:
      return result.set_number(Kind::integer, std::trunc(a));
    case Op::to_real:
      return result.set_number(Kind::real, a);
    case Op::sqrt:
      return a >= 0 && result.set_number(Kind::real, std::sqrt(a));
    case Op::log2:
      return a > 0 && result.set_number(Kind::real, std::log2(a));
    case Op::add:
      return number(a + b);
    case Op::subtract:
      return number(a - b);
    case Op::multiply:
      return number(a * b);
    case Op::divide:
      return b != 0 && result.set_number(Kind::real, a / b);
    case Op::floor_divide:
      return number(floor_divide(left, right));
    case Op::modulo:
      return number(modulo(left, right));
    case Op::power:
      return b < 0 ? result.set_number(Kind::real, power(a, b)) : number(power(a, b));
    case Op::shift_left:
      return result.set_number(Kind::integer, shift(left, right, 1));
    case Op::shift_right:
      return result.set_number(Kind::integer, shift(left, right, -1));
    case Op::min:
      return operand(b < a ? right : left);
    case Op::max:
      return operand(b > a ? right : left);
    case Op::less:
      return boolean(a < b);
    case Op::less_equal:
      return boolean(a <= b);
    case Op::greater:
      return boolean(a > b);
    case Op::greater_equal:
      return boolean(a >= b);
    case Op::equal:
      return boolean(a == b) || compare_text(left, right, true, result);
    case Op::not_equal:
      return boolean(a != b) || compare_text(left, right, false, result);
    case Op::logical_and:
      return operand(a == 0 ? left : right);
    case Op::logical_or:
      return operand(a == 0 ? right : left);
    default:
      return false;
  }
}

}  // namespace tune::expression
