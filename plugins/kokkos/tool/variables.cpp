// Lists the values that a variable was declared with.
#include "plugins/kokkos/tool/variables.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace kokkos_tool {
namespace {

constexpr std::size_t max_range_values = 64;
constexpr long double continuous_steps = 16;  // Of a range of reals that has no step.

std::vector<VariableValue> values_of_set(const Kokkos_Tools_ValueSet& set,
                                         Kokkos_Tools_VariableInfo_ValueType type) {
  std::vector<VariableValue> values(set.size);
  for (std::size_t i = 0; i < set.size; ++i) {
    if (type == kokkos_value_int64) values[i].int_value = set.values.int_value[i];
    if (type == kokkos_value_double) values[i].double_value = set.values.double_value[i];
    if (type == kokkos_value_string)
      std::memcpy(values[i].string_value, set.values.string_value[i], sizeof(VariableValue));
  }
  return values;
}

std::vector<VariableValue> values_of_range(const Kokkos_Tools_ValueRange& range, bool is_integer) {
  const auto number = [&](const VariableValue& value) {
    return is_integer ? static_cast<long double>(value.int_value) : value.double_value;
  };
  const long double lower = number(range.lower);
  const long double upper = number(range.upper);
  long double step = number(range.step);
  if (step <= 0) step = is_integer ? 1 : (upper - lower) / continuous_steps;
  const long double steps = (upper - lower) / step;
  if (!std::isfinite(steps) || steps < 0) return {};
  constexpr long double rounding = 1e-9;
  const long double first = range.openLower ? 1 : 0;
  const long double last = range.openUpper ? std::ceil(steps - rounding) - 1 : std::floor(steps + rounding);
  const auto count = static_cast<std::size_t>(std::clamp<long double>(last - first + 1, 0, max_range_values));
  std::vector<VariableValue> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const long double index = count > 1 ? first + std::round((last - first) * i / (count - 1)) : first;
    const long double value = std::min(lower + index * step, upper);
    if (is_integer) {
      values[i].int_value = static_cast<std::int64_t>(value);
    } else {
      values[i].double_value = static_cast<double>(value);
    }
  }
  return values;
}

}  // namespace

std::string value_text(const VariableValue& value, Kokkos_Tools_VariableInfo_ValueType type) {
  if (type == kokkos_value_int64) return std::to_string(value.int_value);
  if (type == kokkos_value_string) return {value.string_value, strnlen(value.string_value, sizeof value - 1)};
  constexpr int digits = 12;  // Hides the rounding of a range's steps.
  std::array<char, 32> text{};
  std::to_chars(text.data(), text.data() + text.size() - 1, value.double_value, std::chars_format::general,
                digits);
  return text.data();
}

std::vector<Candidate> candidates_of(const Kokkos_Tools_VariableInfo& info) {
  std::vector<VariableValue> values;
  if (info.valueQuantity == kokkos_value_set) values = values_of_set(info.candidates.set, info.type);
  if (info.valueQuantity == kokkos_value_range && info.type != kokkos_value_string)
    values = values_of_range(info.candidates.range, info.type == kokkos_value_int64);
  std::vector<Candidate> candidates;
  candidates.reserve(values.size());
  for (const VariableValue& value : values) candidates.push_back({value_text(value, info.type), value});
  return candidates;
}

}  // namespace kokkos_tool
