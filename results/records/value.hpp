// The typed value of a setting or a parameter.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace tune {

// A number keeps its spelling, since a program may tell 3.10 from 3.1. They are different values, which a
// constraint finds equal.
class Value : public std::variant<std::int64_t, double, bool, std::string> {
 public:
  using variant::variant;

  // Empty for text, for a boolean, and for a number that is written in the usual way.
  [[nodiscard]] const std::string& spelling() const { return spelling_; }
  // Changes nothing unless `text` is this number.
  void spell_as(std::string_view text);

  bool operator==(const Value& other) const;
  // Numbers and booleans by their size, and then text.
  std::partial_ordering operator<=>(const Value& other) const;

 private:
  std::string spelling_;
};

using Values = std::map<std::string, Value, std::less<>>;

// A real has a point or an exponent, unless it was spelled without: 2.0.
std::string to_string(const Value& value);
// "a=1 b=x"
std::string to_string(const Values& values);

// Booleans count as 0 and 1; text is no number.
std::optional<double> as_number(const Value& value);

// Equal, or the same number in another type or spelling.
bool same_meaning(const Value& a, const Value& b);
// Whether a user who writes `text` may mean `value`, as with 1e6 for 1000000.
bool may_mean(const std::string& text, const Value& value);

// Reads `text` as a value of the same type as `model`. Integers may be written 1e6 or 1_000_000.
std::optional<Value> parse_like(const Value& model, std::string_view text);
// The type comes from the spelling: 2 is an integer, 2.0 and 1e3 are reals, and true is a boolean. Anything
// else is text. to_string gives `text` again.
Value guess_value(const std::string& text);
// "an integer", "a number", "true or false" or "text".
std::string_view type_name(const Value& value);

}  // namespace tune
