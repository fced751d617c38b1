// What each operation gives for operands of any kind.
#include "base/expression/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/expression/arithmetic.hpp"
#include "base/expression/big_integer.hpp"

namespace tune::expression {
namespace {

bool is_whole(const Value& value) {
  if (value.kind() != Kind::real) return value.is_number();
  return std::isfinite(value.number()) && value.number() == std::floor(value.number());
}

// Whether the result is an integer or a truth value that can be computed without rounding.
bool is_exact(Op op, const Value& left, const Value& right) {
  const bool integers = left.kind() != Kind::real && right.kind() != Kind::real;
  switch (op) {
    case Op::divide:
    case Op::to_real:
    case Op::sqrt:
    case Op::log2:
      return false;
    case Op::power:
      return integers && to_double(right) >= 0;
    case Op::negate:
    case Op::abs:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::floor_divide:
    case Op::modulo:
      return integers;
    default:
      return is_whole(left) && is_whole(right);
  }
}

// Whatever apply_to_numbers leaves of arithmetic and ordering: errors and large integers.
Value arithmetic(Op op, const Value& left, const Value& right) {
  if (!left.is_number() || !right.is_number()) return Value::error(Error::not_a_number);
  const bool divides = op == Op::divide || op == Op::floor_divide || op == Op::modulo;
  if (divides && right.number() == 0) return Value::error(Error::division_by_zero);
  if (op == Op::power && left.number() == 0 && to_double(right) < 0)
    return Value::error(Error::division_by_zero);
  if (op == Op::shift_left || op == Op::shift_right) {
    if (!is_whole(left) || !is_whole(right)) return Value::error(Error::not_whole);
    if (to_double(right) < 0) return Value::error(Error::outside_domain);
  }
  if (is_exact(op, left, right)) return apply_to_big_integers(op, left, right);
  Value result;
  if (apply_to_numbers(op, Value::real(to_double(left)), Value::real(to_double(right)), result))
    return result;
  return Value::error(Error::outside_domain);
}

// The first of equals, as in Python.
Value min_or_max(Op op, const Value& left, const Value& right) {
  const Op loses = op == Op::min ? Op::greater : Op::less;
  Value right_wins;
  if (!apply_to_numbers(loses, left, right, right_wins)) right_wins = arithmetic(loses, left, right);
  if (right_wins.is_error()) return right_wins;
  return right_wins.is_true() ? right : left;
}

// min, max or sum of a list. A lone number stands for a list of one.
Value reduce(Op op, const Value& list) {
  if (list.is_number()) return list;
  if (list.kind() != Kind::list) return Value::error(Error::not_a_list);
  std::span<const Value> rest = list.items();
  Value total = Value::integer(0);
  if (op != Op::add) {
    if (rest.empty()) return Value::error(Error::empty_list);
    total = rest.front();
    rest = rest.subspan(1);
  }
  for (const Value& item : rest) {
    Value next;
    if (!apply_to_numbers(op, total, item, next))
      next = op == Op::add ? arithmetic(op, total, item) : min_or_max(op, total, item);
    if (next.is_error()) return next;
    total = std::move(next);
  }
  return total;
}

Value item_of(const Value& list, const Value& index) {
  if (list.kind() != Kind::list) return Value::error(Error::not_a_list);
  if (!is_whole(index)) return Value::error(Error::not_whole);
  const auto size = static_cast<double>(list.items().size());
  double offset = to_double(index);
  if (offset < 0) offset += size;
  if (offset < 0 || offset >= size) return Value::error(Error::index_out_of_range);
  return list.items()[static_cast<std::size_t>(offset)];
}

Value contains(const Value& list, const Value& wanted) {
  if (list.kind() != Kind::list) return Value::error(Error::not_a_list);
  return Value::boolean(
      std::ranges::any_of(list.items(), [&](const Value& item) { return equal(item, wanted); }));
}

Value concatenate(const Value& left, const Value& right) {
  std::vector<Value> items = left.items();
  items.insert(items.end(), right.items().begin(), right.items().end());
  return Value::list(std::move(items));
}

Value repeat(const Value& list, const Value& count) {
  if (!is_whole(count)) return Value::error(Error::not_whole);
  if (list.items().empty()) return list;
  const double times = std::max(to_double(count), 0.0);
  if (times * static_cast<double>(list.weight() - 1) > max_steps) return Value::error(Error::too_many_steps);
  std::vector<Value> items;
  for (int i = 0; i < static_cast<int>(times); ++i)
    items.insert(items.end(), list.items().begin(), list.items().end());
  return Value::list(std::move(items));
}

// Two truth values give one.
Value bitwise(Op op, const Value& left, const Value& right) {
  if (!left.is_number() || !right.is_number()) return Value::error(Error::not_a_number);
  if (!is_whole(left) || !is_whole(right)) return Value::error(Error::not_whole);
  if (!is_small_whole(left) || !is_small_whole(right)) return apply_to_big_integers(op, left, right);
  const std::int64_t bits =
      combine_bits(op, static_cast<std::int64_t>(left.number()), static_cast<std::int64_t>(right.number()));
  if (left.kind() == Kind::boolean && right.kind() == Kind::boolean) return Value::boolean(bits != 0);
  return Value::integer(bits);
}

// A half goes to the even neighbour.
Value round_to_integer(const Value& number) {
  if (!number.is_number()) return Value::error(Error::not_a_number);
  const Value rounded = number.kind() == Kind::real ? Value::real(std::nearbyint(number.number())) : number;
  return arithmetic(Op::to_integer, rounded, rounded);
}

// To a multiple of 10 to the power of `zeros`, in exact integers. A half goes to the even multiple.
Value round_to_tens(const Value& number, double zeros) {
  constexpr double most_zeros = 308;
  const bool is_real = number.kind() == Kind::real;
  if (is_real && !std::isfinite(number.number())) return number;
  if (zeros > most_zeros) return is_real ? Value::real(0) : Value::integer(0);
  const Value unit = arithmetic(Op::power, Value::integer(10), Value::integer(static_cast<int>(zeros)));
  const Value whole = round_to_integer(is_real ? Value::real(std::floor(number.number())) : number);
  Value units = arithmetic(Op::floor_divide, whole, unit);
  const Value rest = arithmetic(Op::modulo, whole, unit);
  const Value half = arithmetic(Op::floor_divide, unit, Value::integer(2));
  const bool is_odd = arithmetic(Op::modulo, units, Value::integer(2)).is_true();
  const Op rounds_up = is_odd || !is_whole(number) ? Op::greater_equal : Op::greater;
  if (arithmetic(rounds_up, rest, half).is_true()) units = arithmetic(Op::add, units, Value::integer(1));
  const Value rounded = arithmetic(Op::multiply, units, unit);
  return is_real ? Value::real(to_double(rounded)) : rounded;
}

// Through decimal digits, as in Python, since scaling by a power of ten would round twice.
Value round_to_digits(const Value& number, const Value& digits) {
  constexpr double enough_for_any_double = 330;
  if (!number.is_number()) return Value::error(Error::not_a_number);
  if (!is_whole(digits)) return Value::error(Error::not_whole);
  if (to_double(digits) < 0) return round_to_tens(number, -to_double(digits));
  if (number.kind() != Kind::real) return round_to_integer(number);
  const auto decimals = static_cast<int>(std::min(to_double(digits), enough_for_any_double));
  return Value::real(std::strtod(fmt::format("{:.{}f}", number.number(), decimals).c_str(), nullptr));
}

Value apply_to_objects(Op op, const Value& left, const Value& right) {
  switch (op) {
    case Op::logical_not:
      return Value::boolean(!left.is_true());
    case Op::to_boolean:
      return Value::boolean(left.is_true());
    case Op::to_list:
      return left.kind() == Kind::list ? left : Value::error(Error::not_a_list);
    case Op::length:
      return left.kind() == Kind::list ? Value::integer(std::ssize(left.items()))
                                       : Value::error(Error::not_a_list);
    case Op::list_min:
      return reduce(Op::min, left);
    case Op::list_max:
      return reduce(Op::max, left);
    case Op::list_sum:
      return reduce(Op::add, left);
    case Op::add:
      if (left.kind() == Kind::list && right.kind() == Kind::list) return concatenate(left, right);
      return arithmetic(op, left, right);
    case Op::multiply:
      if (left.kind() == Kind::list) return repeat(left, right);
      if (right.kind() == Kind::list) return repeat(right, left);
      return arithmetic(op, left, right);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return bitwise(op, left, right);
    case Op::round:
      return round_to_integer(left);
    case Op::round_to_digits:
      return round_to_digits(left, right);
    case Op::min:
    case Op::max:
      return min_or_max(op, left, right);
    case Op::equal:
      return Value::boolean(equal(left, right));
    case Op::not_equal:
      return Value::boolean(!equal(left, right));
    case Op::in:
      return contains(right, left);
    case Op::index:
      return item_of(left, right);
    default:
      return arithmetic(op, left, right);
  }
}

}  // namespace

Value apply(Op op, const Value& left, const Value& right, std::uint32_t position) {
  if (left.is_error()) return left;
  if (right.is_error()) return right;
  Value result;
  if (apply_to_numbers(op, left, right, result)) {
    // No integer is a negative zero, which a product with a real would show.
    if (result.kind() == Kind::integer && result.number() == 0) return Value::integer(0);
    return result;
  }
  result = apply_to_objects(op, left, right);
  if (result.is_error()) return Value::error(result.error(), position);
  return result;
}

Value make_range(const Value& start, const Value& stop, const Value& step, std::int64_t max_items) {
  if (!is_whole(start) || !is_whole(stop) || !is_whole(step)) return Value::error(Error::not_whole);
  if (step.number() == 0) return Value::error(Error::zero_step);
  const double count = std::ceil((to_double(stop) - to_double(start)) / to_double(step));
  if (count > static_cast<double>(max_items)) return Value::error(Error::too_many_steps);
  if (!is_small_whole(start) || !is_small_whole(stop) || !is_small_whole(step))
    return Value::error(Error::too_large);
  const auto end = static_cast<std::int64_t>(stop.number());
  const auto stride = static_cast<std::int64_t>(step.number());
  std::vector<Value> items;
  for (auto item = static_cast<std::int64_t>(start.number()); stride > 0 ? item < end : item > end;
       item += stride)
    items.push_back(Value::integer(item));
  return Value::list(std::move(items));
}

// NOLINTNEXTLINE(misc-no-recursion): lists nest no deeper than an expression is long.
bool equal(const Value& left, const Value& right) {
  if (!std::isunordered(left.number(), right.number())) return left.number() == right.number();
  if (left.is_number() && right.is_number()) return arithmetic(Op::equal, left, right).is_true();
  if (left.kind() == Kind::text && right.kind() == Kind::text) return left.text() == right.text();
  if (left.kind() != Kind::list || right.kind() != Kind::list) return false;
  if (left.items().size() != right.items().size()) return false;
  for (std::size_t i = 0; i < left.items().size(); ++i) {
    if (!equal(left.items()[i], right.items()[i])) return false;
  }
  return true;
}

}  // namespace tune::expression
