// Finds the time's column and its unit by the names in a header.
#include "results/formats/recordings/csv_time_column.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/spreadsheet.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"

namespace tune {
namespace {

// What follows "time" in "time_ms", "Time (us)", "time [ns]" or "time in s". Null for another name.
std::optional<std::string> unit_in_column_name(const std::string& name) {
  constexpr std::string_view stem = "time";
  std::string rest = lower_case(name);
  if (!rest.starts_with(stem) || rest == "times") return std::nullopt;
  std::ranges::replace_if(
      rest, [](unsigned char c) { return std::ispunct(c) != 0 || std::isspace(c) != 0; }, ' ');
  std::string_view unit = trim(std::string_view(rest).substr(stem.size()));
  if (unit.starts_with("in ")) unit.remove_prefix(3);
  return std::string(trim(unit));
}

// "time_min" is as likely the least time, and "time_h" the host's. So is "time (min)" beside "time (max)".
bool is_doubtful_unit(const std::string& unit, const std::string& name,
                      const std::vector<std::string>& header) {
  if (unit != "min" && unit != "h" && unit != "day") return false;
  if (std::ranges::count(split_list(lower_case(name), " _-."), "in") > 0) return false;
  const auto is_statistic = [](const std::string& other) {
    const std::string word = unit_in_column_name(other).value_or("");
    return word != "min" && summary_label(word) != SummaryLabel::none;
  };
  const bool is_bracketed = name.ends_with(')') || name.ends_with(']');
  return !is_bracketed || (unit == "min" && std::ranges::any_of(header, is_statistic));
}

}  // namespace

std::optional<TimeColumn> time_column_in(const std::vector<std::string>& header) {
  std::vector<TimeColumn> with_unit;
  std::optional<TimeColumn> without_unit;
  for (std::size_t index = 0; index < header.size(); ++index) {
    const std::optional<std::string> unit = unit_in_column_name(header[index]);
    if (!unit) continue;
    if (is_doubtful_unit(*unit, header[index], header)) {
      if (!without_unit) without_unit = TimeColumn{.index = index};
      continue;
    }
    const TimeColumn column{.index = index, .unit_ms = milliseconds_per(*unit)};
    if (column.unit_ms == 1) return column;
    const bool is_bracketed = header[index].ends_with(')') || header[index].ends_with(']');
    if (column.unit_ms) {
      with_unit.push_back(column);
    } else if (unit->empty() || is_bracketed) {
      without_unit = column;
    }
  }
  if (with_unit.size() > 1) {
    throw InputError("both {} and {} could be the time; keep one of them", header[with_unit[0].index],
                     header[with_unit[1].index]);
  }
  if (with_unit.empty()) return without_unit;
  return with_unit.front();
}

}  // namespace tune
