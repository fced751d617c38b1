// Splits lines as spreadsheets and scripts write them.
#include "plugins/som/files/cells.hpp"

#include <algorithm>
#include <array>

namespace som {
namespace {

constexpr int lines_to_sample = 20;

void split(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  const bool blanks = separator == ' ';
  std::size_t start = 0;
  bool quoted = false;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') quoted = !quoted;
    if (at < line.size() && (quoted || (line[at] != separator && !(blanks && line[at] == '\t')))) continue;
    std::string_view cell = common::trim(line.substr(start, at - start));
    start = at + 1;
    if (blanks && cell.starts_with('#')) break;
    if (blanks && cell.empty()) continue;
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = common::trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> number_in(std::string_view cell) {
  if (const auto plain = common::parse_number(cell)) return plain;
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  return common::parse_number(pointed);
}

// The one that gives the most numbers. Commas lose a draw, since "1,5;2,5" holds two numbers either way.
char separator_of(const common::File& file) {
  common::Lines lines(file, "#%");
  constexpr std::array separators{';', '\t', ' ', '|', ','};
  std::array<std::size_t, separators.size()> numbers{};
  std::vector<std::string_view> cells;
  for (int row = 0; row < lines_to_sample && lines.next(); ++row) {
    for (std::size_t i = 0; i < separators.size(); ++i) {
      split(lines.whole(), separators.at(i), cells);
      numbers.at(i) +=
          std::ranges::count_if(cells, [](std::string_view cell) { return number_in(cell).has_value(); });
    }
  }
  return separators.at(std::ranges::max_element(numbers) - numbers.begin());
}

}  // namespace

Cells::Cells(const common::File& file) : lines_(file, "#%"), separator_(separator_of(file)) {}

bool Cells::next() {
  while (lines_.next()) {
    split(lines_.whole(), separator_, cells_);
    if (!cells_.empty()) return true;
  }
  return false;
}

std::optional<double> Cells::number(std::size_t column) const {
  // Within quotes in a file of commas, "1,234" is as likely a thousand.
  const std::string_view cell = cells_[column];
  const bool grouped =
      separator_ == ',' && cell.size() > 4 && cell[cell.size() - 4] == ',' && !cell.starts_with('0');
  return grouped ? std::nullopt : number_in(cell);
}

}  // namespace som
