// Makes C++ identifiers and literals.
#include "results/formats/cpp_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json_numbers.hpp"

namespace tune {
namespace {

// C++'s and GCC's, and the two macros that GCC defines without a reserved name. Each stands between spaces.
constexpr std::string_view cpp_keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class compl concept const const_cast consteval constexpr constinit continue co_await co_return co_yield"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float for friend"
    " goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq typeof linux unix ";

bool is_cpp_keyword(const std::string& name) {
  return cpp_keywords.find(" " + name + " ") != std::string_view::npos;
}

std::string sanitised_identifier(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (name.empty() || std::isalpha(static_cast<unsigned char>(name[0])) == 0) name.insert(0, "x");
  return name;
}

std::string cpp_text_literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c < 0x7F && c != '"' && c != '\\' && c != '?';
    if (plain) {
      quoted += static_cast<char>(c);
    } else {
      quoted += fmt::format("\\{:03o}", c);
    }
  }
  return quoted + '"';
}

}  // namespace

bool can_name_a_macro(const std::string& name) {
  constexpr std::string_view operators =
      " and and_eq bitand bitor compl defined not not_eq or or_eq xor xor_eq ";
  return sanitised_identifier(name) == name && operators.find(" " + name + " ") == std::string_view::npos;
}

std::map<std::string, std::string> cpp_identifiers(const std::set<std::string>& names,
                                                   std::set<std::string> taken, const std::string& prefix) {
  std::map<std::string, std::string> identifiers;
  for (const std::string& name : names) {
    const std::string wanted = prefix + name;
    if (sanitised_identifier(wanted) == wanted && !is_cpp_keyword(wanted) && taken.insert(wanted).second)
      identifiers[name] = wanted;
  }
  for (const std::string& name : names) {
    if (identifiers.contains(name)) continue;
    std::string identifier = sanitised_identifier(prefix + name);
    while (is_cpp_keyword(identifier) || taken.contains(identifier)) identifier += '_';
    taken.insert(identifier);
    identifiers[name] = identifier;
  }
  return identifiers;
}

std::string cpp_literal(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return cpp_text_literal(*text);
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isinf(*real)) return *real < 0 ? "-__builtin_huge_val()" : "__builtin_huge_val()";
    return real_text(*real);
  }
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer == nullptr) return to_string(value);
  return *integer == INT64_MIN ? "-9223372036854775807 - 1" : std::to_string(*integer);
}

std::string lookup_value_code(const Value& value) {
  const char* maker = "integer";
  if (std::holds_alternative<double>(value)) maker = "real";
  if (std::holds_alternative<bool>(value)) maker = "boolean";
  if (std::holds_alternative<std::string>(value)) maker = "text";
  return fmt::format("{}({})", maker, cpp_literal(value));
}

}  // namespace tune
