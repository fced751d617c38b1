// Splits lines as spreadsheets and scripts write them.
#include "plugins/common/cells.hpp"

#include <algorithm>
#include <array>
#include <regex>

namespace common {
namespace {

constexpr int lines_to_sample = 20;

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  const bool blanks = separator == ' ';
  std::size_t start = 0;
  bool quoted = false;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    if (at < line.size() && line[at] == '"') quoted = !quoted;
    if (at < line.size() && (quoted || (line[at] != separator && !(blanks && line[at] == '\t')))) continue;
    std::string_view cell = trim(line.substr(start, at - start));
    start = at + 1;
    if (blanks && cell.starts_with('#')) break;
    if (blanks && cell.empty()) continue;
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"'))
      cell = trim(cell.substr(1, cell.size() - 2));
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> number_in(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  return parse_number(pointed);
}

// "1,234.5", "1.234,5" or "1 234,5".
std::optional<double> grouped_number(std::string_view cell) {
  static const std::regex form(
      "([-+]?[0-9]{1,3})((,|\\.| |'|\u00A0|\u202F)[0-9]{3}(?:\\3[0-9]{3})*)(?:(?!\\3)[.,]([0-9]+))?");
  std::match_results<std::string_view::const_iterator> parts;
  if (cell.size() > 40 || !std::regex_match(cell.begin(), cell.end(), parts, form)) return std::nullopt;
  std::string groups = parts[2];
  std::erase_if(groups, [](char c) { return c < '0' || c > '9'; });
  if (parts[3] == "," && groups.size() == 3 && !parts[4].matched) return std::nullopt;
  return parse_number(parts[1].str() + groups + "." + parts[4].str() + "0");
}

// The one that gives the most numbers. Commas lose a draw, since "1,5;2,5" holds two numbers either way.
char separator_of(const File& file) {
  Lines lines(file, "#%");
  constexpr std::array separators{';', '\t', ' ', '|', ','};
  std::array<std::size_t, separators.size()> numbers{};
  std::vector<std::string_view> cells;
  for (int row = 0; row < lines_to_sample && lines.next(); ++row) {
    for (std::size_t i = 0; i < separators.size(); ++i) {
      split_cells(lines.whole(), separators.at(i), cells);
      numbers.at(i) +=
          std::ranges::count_if(cells, [](std::string_view cell) { return number_in(cell).has_value(); });
    }
  }
  return separators.at(std::ranges::max_element(numbers) - numbers.begin());
}

}  // namespace

Cells::Cells(const File& file) : lines_(file, "#%"), separator_(separator_of(file)) {}

bool Cells::next() {
  while (lines_.next()) {
    split_cells(lines_.whole(), separator_, cells_);
    if (!cells_.empty()) return true;
  }
  return false;
}

std::optional<double> Cells::number(std::size_t column) const {
  // Within quotes in a file of commas, "1,234" is as likely a thousand.
  const std::string_view cell = cells_[column];
  const bool grouped =
      separator_ == ',' && cell.size() > 4 && cell[cell.size() - 4] == ',' && !cell.starts_with('0');
  const std::optional<double> plain = grouped ? std::nullopt : number_in(cell);
  return plain ? plain : grouped_number(cell);
}

}  // namespace common
