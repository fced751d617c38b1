// Exact arithmetic on the integers that a double cannot hold.
#include "base/expression/big_integer.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include "base/expression/arithmetic.hpp"

namespace tune::expression {
namespace {

using Exact =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

// The range of a double. It also bounds the time of one operation.
constexpr unsigned max_bits = 1024;

}  // namespace

struct BigInteger {
  Exact value;
};

namespace {

unsigned bit_length(const Exact& number) {
  return number == 0 ? 0 : msb(abs(number)) + 1;
}

Exact to_exact(const Value& whole) {
  return whole.kind() == Kind::big_integer ? whole.big_integer().value : Exact(whole.number());
}

Value overflow(bool negative) {
  return Value::real(negative ? -HUGE_VAL : HUGE_VAL);
}

Value from_exact(Exact number) {
  const unsigned bits = bit_length(number);
  if (bits > max_bits) return overflow(number < 0);
  if (bits <= std::numeric_limits<double>::digits) return Value::integer(number.convert_to<std::int64_t>());
  return Value::big_integer(std::make_shared<const BigInteger>(BigInteger{std::move(number)}));
}

Exact exact_modulo(const Exact& dividend, const Exact& divisor) {
  return with_sign_of_divisor<Exact>(dividend % divisor, divisor);
}

Exact exact_floor_divide(const Exact& dividend, const Exact& divisor) {
  return (dividend - exact_modulo(dividend, divisor)) / divisor;
}

Value exact_power(const Exact& base, const Exact& exponent) {
  // The powers of 0, 1 and -1 repeat from the first on.
  if (abs(base) <= 1 && exponent > 0) return from_exact(exponent % 2 == 0 ? base * base : base);
  if (exponent > 0 && exponent * (bit_length(base) - 1) > max_bits)
    return overflow(base < 0 && exponent % 2 != 0);
  return from_exact(pow(base, exponent.convert_to<unsigned>()));
}

// Two to the power of `count`, or a power that is as good: it leaves nothing in range, or no bit standing.
Exact shift_factor(const Exact& count) {
  return Exact(1) << (count > max_bits ? max_bits : count.convert_to<unsigned>());
}

}  // namespace

Value make_big_integer(std::int64_t number) {
  return Value::big_integer(std::make_shared<const BigInteger>(BigInteger{number}));
}

Value parse_integer(std::string_view digits, int base) {
  Exact number = 0;
  for (const char digit : digits) {
    number = base * number + (digit <= '9' ? digit - '0' : std::tolower(digit) - 'a' + 10);
    if (bit_length(number) > max_bits) break;
  }
  return from_exact(std::move(number));
}

Value apply_to_big_integers(Op op, const Value& left, const Value& right) {
  const Exact a = to_exact(left);
  const Exact b = to_exact(right);
  switch (op) {
    case Op::negate:
      return from_exact(-a);
    case Op::abs:
      return from_exact(abs(a));
    case Op::add:
      return from_exact(a + b);
    case Op::subtract:
      return from_exact(a - b);
    case Op::multiply:
      return from_exact(a * b);
    case Op::floor_divide:
      return from_exact(exact_floor_divide(a, b));
    case Op::modulo:
      return from_exact(exact_modulo(a, b));
    case Op::power:
      return exact_power(a, b);
    case Op::shift_left:
      return from_exact(a * shift_factor(b));
    case Op::shift_right:
      return from_exact(exact_floor_divide(a, shift_factor(b)));
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return from_exact(combine_bits(op, a, b));
    case Op::less:
      return Value::boolean(a < b);
    case Op::less_equal:
      return Value::boolean(a <= b);
    case Op::greater:
      return Value::boolean(a > b);
    case Op::greater_equal:
      return Value::boolean(a >= b);
    case Op::equal:
      return Value::boolean(a == b);
    default:  // Rounding leaves a whole number as it is.
      return from_exact(a);
  }
}

double to_double(const Value& number) {
  if (number.kind() != Kind::big_integer) return number.number();
  // Through decimal digits, since strtod rounds to nearest and Boost's conversion need not.
  return std::strtod(number.big_integer().value.str().c_str(), nullptr);
}

}  // namespace tune::expression
