// What an expression computes: a number, a truth value, text, a list, or the reason why there is no value.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tune::expression {

enum class Kind : std::uint8_t {
  boolean = 0,
  integer = 1,
  real = 3,
  big_integer = 4,
  text = 5,
  list = 6,
  error = 7
};

// What arithmetic on booleans, integers and reals gives: a real if either is one, and else an integer. Those
// kinds are numbered so that this takes no branch.
inline Kind arithmetic_kind(Kind left, Kind right) {
  return static_cast<Kind>(static_cast<int>(Kind::integer) | static_cast<int>(left) |
                           static_cast<int>(right));
}

enum class Error : std::uint8_t {
  division_by_zero,
  outside_domain,
  too_large,
  too_many_steps,
  not_a_number,
  not_whole,
  not_a_list,
  empty_list,
  index_out_of_range,
  zero_step
};

std::string_view describe(Error error);

struct BigInteger;

// Errors are values, so that an operand can be computed before it is known to be needed, and so that a
// constraint which divides by zero for a million configurations throws no million exceptions.
class Value {
 public:
  // A double holds every integer below this. The others are of the kind big_integer.
  static constexpr double exact_limit = 0x1p53;

  Value() = default;
  static Value boolean(bool truth) { return {Kind::boolean, truth ? 1.0 : 0.0}; }
  static Value integer(std::int64_t number);
  static Value real(double number) { return {Kind::real, number}; }
  static Value big_integer(std::shared_ptr<const BigInteger> number);
  static Value text(std::string text);
  static Value list(std::vector<Value> items);
  // `position` is the offset, in the expression's text, of the operation that failed.
  static Value error(Error error, std::uint32_t position = 0);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_error() const { return kind_ == Kind::error; }
  [[nodiscard]] bool is_number() const { return kind_ <= Kind::big_integer; }
  // As Python's bool(). An error is not true.
  [[nodiscard]] bool is_true() const { return std::isnan(number_) ? is_true_object() : number_ != 0; }
  // The value of a boolean, an integer or a real. NaN for every other kind, which arithmetic passes on.
  [[nodiscard]] double number() const { return number_; }
  // How many values it is made of, those of nested lists included.
  [[nodiscard]] std::int64_t weight() const;

  // Each of these needs a value of its kind.
  [[nodiscard]] const BigInteger& big_integer() const;
  [[nodiscard]] const std::string& text() const { return *static_cast<const std::string*>(object_.get()); }
  [[nodiscard]] const std::vector<Value>& items() const;
  [[nodiscard]] Error error() const { return error_; }
  [[nodiscard]] std::uint32_t error_position() const { return error_position_; }

  // Becomes a boolean, an integer or a real. False, with nothing changed, for NaN and for an integer that
  // may have been rounded.
  bool set_number(Kind kind, double number) {
    const bool exact = std::abs(number) < exact_limit;
    if (!exact) [[unlikely]] {
      if (kind != Kind::real || std::isnan(number)) return false;
    }
    kind_ = kind;
    number_ = number;
    return true;
  }
  // As assignment, but quicker for a boolean, an integer or a real.
  void assign(const Value& other) {
    if (other.kind_ > Kind::real) {
      *this = other;
      return;
    }
    kind_ = other.kind_;
    number_ = other.number_;
  }
  void set_boolean(bool truth) {
    kind_ = Kind::boolean;
    number_ = truth ? 1.0 : 0.0;
  }

 private:
  Value(Kind kind, double number) : number_(number), kind_(kind) {}
  Value(Kind kind, std::shared_ptr<const void> object)
      : number_(std::numeric_limits<double>::quiet_NaN()), kind_(kind), object_(std::move(object)) {}
  [[nodiscard]] bool is_true_object() const;

  double number_ = 0;
  Kind kind_ = Kind::integer;
  Error error_ = {};
  std::uint32_t error_position_ = 0;
  std::shared_ptr<const void> object_;  // Of a big integer, text or a list; the other kinds ignore it.
};

}  // namespace tune::expression
