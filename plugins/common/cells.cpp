// Splits lines as spreadsheets and scripts write them.
#include "plugins/common/cells.hpp"

#include <algorithm>
#include <array>
#include <regex>

#include "base/units.hpp"

namespace common {
namespace {

constexpr int lines_to_sample = 20;

// Without the empty ones at the end.
std::span<const std::string_view> cells_of(std::string_view line, tune::CsvSplitter& splitter) {
  std::span<const std::string_view> cells = splitter.take_record(line);
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells;
}

// With a decimal point or a decimal comma.
std::optional<double> number_in(std::string_view cell) {
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  return tune::parse_any_number(pointed);
}

// "1,234.5", "1.234,5" or "1 234,5".
std::optional<double> grouped_number(std::string_view cell) {
  static const std::regex form(
      "([-+]?[0-9]{1,3})"                                    // The leading digits.
      "((,|\\.| |'|\u00A0|\u202F)[0-9]{3}(?:\\3[0-9]{3})*)"  // Groups of three, all after the same mark.
      "(?:(?!\\3)[.,]([0-9]+))?");                           // A fraction, after another mark.
  std::match_results<std::string_view::const_iterator> parts;
  if (cell.size() > 40 || !std::regex_match(cell.begin(), cell.end(), parts, form)) return std::nullopt;
  const std::string leading = parts[1];
  std::string groups = parts[2];
  const std::string mark = parts[3];
  const std::string fraction = parts[4];
  std::erase_if(groups, [](char c) { return c < '0' || c > '9'; });
  const bool is_ambiguous = mark == "," && groups.size() == 3 && fraction.empty();
  if (is_ambiguous) return std::nullopt;
  return tune::parse_any_number(leading + groups + "." + fraction + "0");
}

// The one that gives the most numbers. Commas lose a draw, since "1,5;2,5" holds two numbers either way.
char separator_of(const File& file) {
  Lines lines(file, "#%");
  constexpr std::array separators{';', '\t', ' ', '|', ','};
  std::array<std::size_t, separators.size()> numbers{};
  for (int row = 0; row < lines_to_sample; ++row) {
    if (!lines.next()) break;
    for (std::size_t i = 0; i < separators.size(); ++i) {
      tune::CsvSplitter splitter(separators.at(i));
      for (const std::string_view cell : cells_of(lines.whole(), splitter)) {
        if (number_in(cell)) ++numbers.at(i);
      }
    }
  }
  return separators.at(std::ranges::max_element(numbers) - numbers.begin());
}

}  // namespace

Cells::Cells(const File& file) : lines_(file, "#%"), splitter_(separator_of(file)) {}

bool Cells::next() {
  while (lines_.next()) {
    cells_ = cells_of(lines_.whole(), splitter_);
    if (!cells_.empty()) return true;
  }
  return false;
}

std::optional<double> Cells::number(std::size_t column) const {
  const std::string_view cell = cells_[column];
  if (const auto plain = tune::parse_any_number(cell)) return plain;
  // Within quotes in a file of commas, "1,234" is as likely a thousand.
  const bool may_be_thousands = splitter_.separator() == ',' && cell.size() > 4 &&
                                cell[cell.size() - 4] == ',' && !cell.starts_with('0');
  if (!may_be_thousands) {
    if (const auto decimal = number_in(cell)) return decimal;
  }
  return grouped_number(cell);
}

}  // namespace common
