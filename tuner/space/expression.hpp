// The language of constraints and conditions: arithmetic, comparisons and logic, with Python's meaning.
#pragma once

#include <span>
#include <vector>

#include "results/records/value.hpp"

namespace tune {

// The names that an expression may use. Text is numbered, so that evaluation deals in numbers alone.
class Scope {
 public:
  struct Symbol {
    std::optional<std::size_t> slot;  // Null for a constant.
    double constant = 0;
    bool is_text = false;
  };

  // The first meaning given to a name stands.
  void add_variable(const std::string& name, std::size_t slot, bool is_text);
  void add_constant(const std::string& name, const Value& value);

  [[nodiscard]] const std::map<std::string, Symbol, std::less<>>& symbols() const { return symbols_; }
  double number_of(const Value& value);

 private:
  std::map<std::string, Symbol, std::less<>> symbols_;
  std::map<std::string, double> texts_;
};

class Expression {
 public:
  enum class Op : std::uint8_t {
    constant,
    variable,
    negate,
    logical_not,
    abs,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    min,
    max,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    logical_and,
    logical_or
  };

  // Operands are earlier nodes; a variable keeps its slot in `left`.
  struct Node {
    Op op = Op::constant;
    std::uint16_t left = 0;
    std::uint16_t right = 0;
    double constant = 0;
  };
  static constexpr std::size_t max_nodes = 1024;

  explicit Expression(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}

  // NaN if the result depends on a division by zero.
  [[nodiscard]] double evaluate(std::span<const double> slots) const;
  [[nodiscard]] bool holds(std::span<const double> slots) const;
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  // The slots that it reads, ascending.
  [[nodiscard]] std::vector<std::size_t> slots() const;

 private:
  std::vector<Node> nodes_;
};

// One operation; a unary one ignores `b`.
double apply(Expression::Op op, double a, double b);

// Neither zero nor undefined.
inline bool is_true(double value) {
  return value > 0 || value < 0;
}

// Throws InputError, which names the column and points at it on a line of its own.
Expression parse_expression(std::string_view text, Scope& scope);

}  // namespace tune
