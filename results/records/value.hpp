// The typed value of a setting or a parameter.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace tune {

using Value = std::variant<std::int64_t, double, bool, std::string>;
using Values = std::map<std::string, Value, std::less<>>;

std::string to_string(const Value& value);
// "a=1 b=x"
std::string to_string(const Values& values);

// Booleans count as 0 and 1; text is no number.
std::optional<double> as_number(const Value& value);

// Reads `text` as a value of the same type as `model`. Integers may be written 1e6 or 1_000_000.
std::optional<Value> parse_like(const Value& model, std::string_view text);
// As an integer if it is one, else as a number or a boolean, else as text.
Value guess_value(const std::string& text);
// "an integer", "a number", "true or false" or "text".
std::string_view type_name(const Value& value);

}  // namespace tune
