// The C++17 with which an exported header evaluates rules. It mirrors base/expression.
#include "results/formats/header_support.hpp"

namespace tune {

std::string_view header_arithmetic_code() {
  return R"(
// Constraints have Python's meaning. Undefined arithmetic, such as a division by zero, makes one false. An
// unknown value, such as too large an integer or the sum of two texts, allows nothing.
#ifndef TRUETUNE_ARITHMETIC_2
#define TRUETUNE_ARITHMETIC_2
namespace tuned::detail_2 {

constexpr bool truth_of(Value given) { return given.kind == Kind::text ? *given.spelling != '\0' : given.number != 0; }
constexpr bool holds(Value given) { return !is_error(given) && truth_of(given); }
constexpr bool does_not_hold(Value given) { return given.kind != Kind::unknown && !holds(given); }

constexpr bool are_numbers(Value left, Value right) { return is_number(left) && is_number(right); }
constexpr bool are_integers(Value left, Value right) { return is_integer(left) && is_integer(right); }
// What comes of operands that are not both numbers.
constexpr Value fault_of(Value left, Value right) {
  if (is_error(left)) return left;
  return is_error(right) ? right : unknown();
}
template <int Count>
constexpr Value unless_failed(const Value (&needed)[Count], Value result) {
  for (const Value& one : needed) {
    if (is_error(one)) return one;
  }
  return result;
}

constexpr Value is_true(Value given) { return unless_failed({given}, boolean(truth_of(given))); }
constexpr Value is_false(Value given) { return unless_failed({given}, boolean(!truth_of(given))); }
constexpr Value both(Value left, Value right) { return holds(left) ? right : left; }
constexpr Value either(Value left, Value right) { return is_error(left) || holds(left) ? left : right; }
constexpr Value choose(Value condition, Value if_true, Value if_false) {
  return unless_failed({condition}, holds(condition) ? if_true : if_false);
}

constexpr Value equal(Value left, Value right) { return unless_failed({left, right}, boolean(same(left, right))); }
constexpr Value not_equal(Value left, Value right) { return is_false(equal(left, right)); }
constexpr Value less(Value left, Value right) {
  return are_numbers(left, right) ? boolean(compare(left, right) < 0) : fault_of(left, right);
}
constexpr Value greater(Value left, Value right) {
  return are_numbers(left, right) ? boolean(compare(left, right) > 0) : fault_of(left, right);
}
constexpr Value less_equal(Value left, Value right) { return is_false(greater(left, right)); }
constexpr Value greater_equal(Value left, Value right) { return is_false(less(left, right)); }
constexpr Value smaller(Value left, Value right) { return choose(greater(left, right), right, left); }
constexpr Value larger(Value left, Value right) { return choose(less(left, right), right, left); }

constexpr Value add(Value left, Value right) {
  if (!are_numbers(left, right)) return fault_of(left, right);
  return are_integers(left, right) ? integer(left.whole + right.whole) : real(left.number + right.number);
}
constexpr Value subtract(Value left, Value right) {
  if (!are_numbers(left, right)) return fault_of(left, right);
  return are_integers(left, right) ? integer(left.whole - right.whole) : real(left.number - right.number);
}
constexpr Value multiply(Value left, Value right) {
  if (!are_numbers(left, right)) return fault_of(left, right);
  const double product = left.number * right.number;
  if (!are_integers(left, right)) return real(product);
  return product > -1.5 * real_limit && product < 1.5 * real_limit ? integer(left.whole * right.whole) : unknown();
}
constexpr Value divide(Value left, Value right) {
  if (!are_numbers(left, right)) return fault_of(left, right);
  return right.number == 0 ? undefined() : real(left.number / right.number);
}
constexpr Value negate(Value given) { return subtract(integer(0), given); }
constexpr Value magnitude(Value given) { return choose(less(given, integer(0)), negate(given), given); }
constexpr Value to_real(Value given) { return is_number(given) ? real(given.number) : fault_of(given, given); }

constexpr Value round_to_zero(Value given) {
  if (!is_number(given)) return fault_of(given, given);
  if (is_integer(given)) return given;
  if (given.number <= -real_limit || given.number >= real_limit) return unknown();
  return integer(static_cast<Whole>(given.number));
}
constexpr Value round_down(Value given) { return subtract(round_to_zero(given), less(given, round_to_zero(given))); }
constexpr Value round_up(Value given) { return add(round_to_zero(given), greater(given, round_to_zero(given))); }
constexpr Value round_to_even(Value given) {
  const Value below = round_down(given);
  if (is_error(below) || is_integer(given)) return below;
  const double half = below.number + 0.5;
  const bool goes_up = given.number > half || (given.number == half && below.whole % 2 != 0);
  return goes_up ? round_up(given) : below;
}

// C's remainder, which has the sign of the dividend.
constexpr double real_remainder(double dividend, double divisor) {
  const Value left = as_whole(real(dividend));
  const Value right = as_whole(real(divisor));
  return are_integers(left, right) ? static_cast<double>(left.whole % right.whole) : __builtin_fmod(dividend, divisor);
}
constexpr Value modulo(Value left, Value right) {
  if (!are_numbers(left, right)) return fault_of(left, right);
  if (right.number == 0) return undefined();
  const Value rest =
      are_integers(left, right) ? integer(left.whole % right.whole) : real(real_remainder(left.number, right.number));
  return rest.number != 0 && (rest.number < 0) != (right.number < 0) ? add(rest, right) : rest;
}
constexpr Value floor_divide(Value left, Value right) {
  const Value rest = modulo(left, right);
  if (is_error(rest)) return rest;
  if (are_integers(left, right)) return integer((left.whole - rest.whole) / right.whole);
  const double remainder = real_remainder(left.number, right.number);
  double quotient = (left.number - remainder) / right.number;
  if (remainder != 0 && (remainder < 0) != (right.number < 0)) quotient -= 1;
  const Value below = round_down(real(quotient));
  if (is_error(below)) return real(quotient);
  return real(quotient - below.number > 0.5 ? below.number + 1 : below.number);
}

constexpr Value power(Value base, Value exponent) {
  if (!are_numbers(base, exponent)) return fault_of(base, exponent);
  if (base.number == 0 && exponent.number < 0) return undefined();
  if (!are_integers(base, exponent) || exponent.whole < 0)
    return real(exponent.number == 2 ? base.number * base.number : __builtin_pow(base.number, exponent.number));
  Value result = integer(1);
  for (Whole bits = exponent.whole; bits > 0; bits /= 2) {
    if (bits % 2 == 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}
constexpr Value square_root(Value given) {
  if (!is_number(given)) return fault_of(given, given);
  return given.number < 0 ? undefined() : real(__builtin_sqrt(given.number));
}
constexpr Value logarithm(Value given) {
  if (!is_number(given)) return fault_of(given, given);
  return given.number <= 0 ? undefined() : real(__builtin_log2(given.number));
}

constexpr Value shift_left(Value given, Value count) {
  if (!are_integers(as_whole(given), as_whole(count))) return fault_of(given, count);
  if (count.number < 0) return undefined();
  return given.number == 0 ? integer(0) : multiply(as_whole(given), power(integer(2), as_whole(count)));
}
constexpr Value shift_right(Value given, Value count) {
  if (!are_integers(as_whole(given), as_whole(count))) return fault_of(given, count);
  if (count.number < 0) return undefined();
  const Value divisor = power(integer(2), as_whole(count));
  if (is_error(divisor)) return integer(given.number < 0 ? -1 : 0);
  return floor_divide(as_whole(given), divisor);
}

constexpr Value bits_in_both(Value left, Value right) {
  if (!are_integers(as_whole(left), as_whole(right))) return fault_of(left, right);
  return integer(as_whole(left).whole & as_whole(right).whole);
}
constexpr Value bits_in_either(Value left, Value right) {
  if (!are_integers(as_whole(left), as_whole(right))) return fault_of(left, right);
  return integer(as_whole(left).whole | as_whole(right).whole);
}
constexpr Value bits_in_one(Value left, Value right) {
  if (!are_integers(as_whole(left), as_whole(right))) return fault_of(left, right);
  return integer(as_whole(left).whole ^ as_whole(right).whole);
}

template <int Count>
constexpr Value is_among(Value wanted, const Value (&items)[Count]) {
  for (const Value& item : items) {
    if (same(item, wanted)) return boolean(true);
  }
  return boolean(false);
}
template <int Count>
constexpr Value item_at(const Value (&items)[Count], Value position) {
  position = as_whole(position);
  if (!is_integer(position) || position.whole < -Count || position.whole >= Count) return unknown();
  return items[static_cast<int>(position.whole < 0 ? position.whole + Count : position.whole)];
}
constexpr Value is_in_range(Value wanted, Value start, Value stop, Value step) {
  const Value given[] = {as_whole(wanted), as_whole(start), as_whole(stop), as_whole(step)};
  if (is_error(wanted) || !are_integers(given[1], given[2]) || !is_integer(given[3]) || step.number == 0)
    return unless_failed(given, unknown());
  if (!is_integer(given[0])) return boolean(false);
  const Whole offset = given[0].whole - given[1].whole;
  const bool is_inside = step.number > 0 ? offset >= 0 && given[0].whole < given[2].whole
                                         : offset <= 0 && given[0].whole > given[2].whole;
  return boolean(is_inside && offset % given[3].whole == 0);
}

}  // namespace tuned::detail_2
#endif
)";
}

}  // namespace tune
