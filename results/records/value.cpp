// The typed value of a setting or a parameter.
#include "results/records/value.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/json_numbers.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

std::optional<Value> parse_boolean(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string without_underscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

std::optional<Value> parse_digits(std::string_view text) {
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const std::string digits = without_underscores(text.substr(has_plus ? 1 : 0));
  std::int64_t exact = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), exact);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return exact;
}

std::optional<Value> parse_integer(std::string_view text) {
  if (std::optional<Value> exact = parse_digits(trim(text))) return exact;
  const auto number = parse_number(without_underscores(text));
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

// Without its spelling. Null for a text with anything around the number.
std::optional<Value> number_in(std::string_view text) {
  const bool has_only_its_characters = text.find_first_not_of("0123456789+-._eE") == std::string_view::npos;
  if (!has_only_its_characters || text.starts_with('_') || text.ends_with('_')) return std::nullopt;
  if (std::optional<Value> integer = parse_digits(text)) return integer;
  const std::optional<double> real = parse_number(text);
  return real ? std::optional<Value>(*real) : std::nullopt;
}

// It equals 0.0, but a program can tell them apart.
bool is_negative_zero(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && *real == 0 && std::signbit(*real);
}

}  // namespace

void Value::spell_as(std::string_view text) {
  const std::optional<Value> number = number_in(text);
  if (!number || !same_meaning(*number, *this)) return;
  spelling_.clear();
  if (text != to_string(*this)) spelling_ = text;
}

bool Value::operator==(const Value& other) const {
  return static_cast<const variant&>(*this) == static_cast<const variant&>(other) &&
         is_negative_zero(*this) == is_negative_zero(other) && spelling_ == other.spelling_;
}

std::partial_ordering Value::operator<=>(const Value& other) const {
  if (index() != other.index()) {
    const std::optional<double> ours = as_number(*this);
    const std::optional<double> theirs = as_number(other);
    if (ours && theirs && *ours != *theirs) return *ours <=> *theirs;
  }
  const std::partial_ordering order =
      static_cast<const variant&>(*this) <=> static_cast<const variant&>(other);
  if (std::is_neq(order)) return order;
  if (is_negative_zero(*this) != is_negative_zero(other))
    return is_negative_zero(*this) ? std::partial_ordering::less : std::partial_ordering::greater;
  return spelling_ <=> other.spelling_;
}

std::string to_string(const Value& value) {
  if (!value.spelling().empty()) return value.spelling();
  if (const auto* real = std::get_if<double>(&value)) return real_text(*real);
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const Values& values) {
  std::string text;
  for (const auto& [name, value] : values) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, to_string(value));
  }
  return text;
}

std::optional<double> as_number(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean ? 1.0 : 0.0;
  return std::nullopt;
}

bool same_meaning(const Value& a, const Value& b) {
  if (is_negative_zero(a) != is_negative_zero(b)) return false;
  if (a.index() == b.index())
    return static_cast<const Value::variant&>(a) == static_cast<const Value::variant&>(b);
  const bool has_boolean = std::holds_alternative<bool>(a) || std::holds_alternative<bool>(b);
  return !has_boolean && as_number(a) == as_number(b);
}

bool may_mean(const std::string& text, const Value& value) {
  const std::optional<Value> read = parse_like(value, text);
  return text == to_string(value) || (read && same_meaning(*read, value));
}

std::optional<Value> parse_like(const Value& model, std::string_view text) {
  if (std::holds_alternative<std::int64_t>(model)) return parse_integer(text);
  if (std::holds_alternative<bool>(model)) return parse_boolean(text);
  if (std::holds_alternative<std::string>(model)) return std::string(text);
  const auto number = parse_number(text);
  return number ? std::optional<Value>(*number) : std::nullopt;
}

Value guess_value(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  Value value = number_in(text).value_or(text);
  value.spell_as(text);
  return value;
}

std::string_view type_name(const Value& value) {
  static constexpr std::array<std::string_view, 4> names{"an integer", "a number", "true or false", "text"};
  return names.at(value.index());
}

}  // namespace tune
