// Evaluates expressions.
#include "tuner/space/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace tune {
namespace {

using Op = Expression::Op;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

double truth(bool holds, double a, double b) {
  return std::isunordered(a, b) ? undefined : static_cast<double>(holds);
}

// The result has the sign of the divisor. fmod is exact but slow, so whole numbers go round it.
double modulo(double a, double b) {
  if (b == 0) return undefined;
  const bool whole = std::abs(a) < 0x1p53 && std::abs(b) < 0x1p53 &&
                     a == static_cast<double>(static_cast<std::int64_t>(a)) &&
                     b == static_cast<double>(static_cast<std::int64_t>(b));
  const double rest = whole ? static_cast<double>(static_cast<std::int64_t>(a) % static_cast<std::int64_t>(b))
                            : std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace

// Both operands are always evaluated; an undefined one that would have been skipped does no harm.
double apply(Op op, double a, double b) {
  switch (op) {
    case Op::negate:
      return -a;
    case Op::logical_not:
      return truth(a == 0, a, a);
    case Op::abs:
      return std::abs(a);
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return b == 0 ? undefined : a / b;
    case Op::floor_divide:
      return std::round((a - modulo(a, b)) / b);
    case Op::modulo:
      return modulo(a, b);
    case Op::power:
      return std::isunordered(a, b) || (a == 0 && b < 0) ? undefined : std::pow(a, b);
    case Op::min:
      return std::isunordered(a, b) ? undefined : std::min(a, b);
    case Op::max:
      return std::isunordered(a, b) ? undefined : std::max(a, b);
    case Op::less:
      return truth(a < b, a, b);
    case Op::less_equal:
      return truth(a <= b, a, b);
    case Op::greater:
      return truth(a > b, a, b);
    case Op::greater_equal:
      return truth(a >= b, a, b);
    case Op::equal:
      return truth(a == b, a, b);
    case Op::not_equal:
      return truth(a != b, a, b);
    case Op::logical_and:
      return a == 0 ? 0 : truth(b != 0, a, b);
    case Op::logical_or:
      return a == 0 ? truth(b != 0, b, b) : truth(true, a, a);
    default:
      return undefined;
  }
}

void Scope::add_variable(const std::string& name, std::size_t slot, bool is_text) {
  symbols_.try_emplace(name, Symbol{slot, 0, is_text});
}

void Scope::add_constant(const std::string& name, const Value& value) {
  symbols_.try_emplace(name, Symbol{std::nullopt, number_of(value), !as_number(value)});
}

double Scope::number_of(const Value& value) {
  if (const auto number = as_number(value)) return *number;
  return texts_.try_emplace(std::get<std::string>(value), static_cast<double>(texts_.size())).first->second;
}

double Expression::evaluate(std::span<const double> slots) const {
  std::array<double, max_nodes> values;  // NOLINT(*-member-init): each is written before it is read.
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    if (node.op == Op::constant) {
      values[i] = node.constant;
    } else if (node.op == Op::variable) {
      values[i] = slots[node.left];
    } else {
      values[i] = apply(node.op, values[node.left], values[node.right]);
    }
  }
  return values[nodes_.size() - 1];
}

bool Expression::holds(std::span<const double> slots) const {
  return is_true(evaluate(slots));
}

std::vector<std::size_t> Expression::slots() const {
  std::set<std::size_t> used;
  for (const Node& node : nodes_) {
    if (node.op == Op::variable) used.insert(node.left);
  }
  return {used.begin(), used.end()};
}

}  // namespace tune
