// Spells numbers, and puts quotes around those in JSON.
#include "base/json_numbers.hpp"

#include <fmt/core.h>

namespace tune {

std::string with_quoted_numbers(std::string_view json) {
  std::string result;
  bool in_string = false;
  while (!json.empty()) {
    const char first = json.front();
    const bool starts_number = !in_string && (first == '-' || (first >= '0' && first <= '9'));
    std::string_view token = json.substr(0, in_string && first == '\\' ? 2 : 1);
    if (starts_number) token = json.substr(0, json.find_first_not_of("0123456789+-.eE"));
    if (first == '"') in_string = !in_string;
    if (starts_number) result += '"';
    result += token;
    if (starts_number) result += '"';
    json.remove_prefix(token.size());
  }
  return result;
}

std::string real_text(double real) {
  std::string text = fmt::format("{}", real);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace tune
