// The typed value of a setting or a parameter.
#include "results/records/value.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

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

std::optional<Value> parse_integer(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  std::int64_t exact = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), exact);
  if (error == std::errc() && end == digits.data() + digits.size()) return exact;
  const auto number = parse_number(digits);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

}  // namespace

std::string to_string(const Value& value) {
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

std::optional<Value> parse_like(const Value& model, std::string_view text) {
  if (std::holds_alternative<std::int64_t>(model)) return parse_integer(text);
  if (std::holds_alternative<bool>(model)) return parse_boolean(text);
  if (std::holds_alternative<std::string>(model)) return std::string(text);
  const auto number = parse_number(text);
  return number ? std::optional<Value>(*number) : std::nullopt;
}

Value guess_value(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  return parse_like(std::int64_t{}, text).value_or(parse_like(0.0, text).value_or(text));
}

std::string_view type_name(const Value& value) {
  static constexpr std::array<std::string_view, 4> names{"an integer", "a number", "true or false", "text"};
  return names.at(value.index());
}

}  // namespace tune
