// Samples a table's first lines, and recognises the headings among them that are made of numbers.
#include "plugins/common/table_head.hpp"

#include <array>
#include <set>

#include "base/spreadsheet.hpp"
#include "base/text.hpp"

namespace common {
namespace {

bool has_decimals(const TableLine& row) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    if (row.is_number(column) && row.cells[column].find_first_of(".,") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

bool is_plain_integer(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

CellKind kind_of_cell(const Cells& cells, std::size_t column) {
  const std::string_view cell = cells.all()[column];
  if (cells.is_number(column)) return is_plain_integer(cell) ? CellKind::integer : CellKind::real;
  static constexpr std::array missing{"",  "na", "n/a", "#n/a",   "<na>",   "null", "none", "?",
                                      "-", "--", ".",   "\u2013", "\u2014", "n.a.", "n.d."};
  const bool is_missing =
      std::ranges::count(missing, tune::lower_case(cell)) > 0 || tune::is_spreadsheet_error(cell);
  return is_missing ? CellKind::missing : CellKind::text;
}

std::vector<TableLine> first_lines(Cells& cells, std::size_t most) {
  // So that a table of a million columns is not held forty times as strings.
  constexpr std::size_t enough_cells = 1 << 20;
  constexpr std::size_t enough_lines = 5;
  std::vector<TableLine> lines;
  std::size_t held_cells = 0;
  while (lines.size() < most && (held_cells < enough_cells || lines.size() < enough_lines)) {
    if (!cells.next()) break;
    TableLine line{.place = cells.place(),
                   .cells = {cells.all().begin(), cells.all().end()},
                   .width = cells.width(),
                   .starts_with_quote = cells.starts_with_quote()};
    for (std::size_t column = 0; column < line.cells.size(); ++column)
      line.kinds.push_back(kind_of_cell(cells, column));
    line.numbers = std::ranges::count_if(line.kinds, is_numeric);
    held_cells += line.cells.size();
    lines.push_back(std::move(line));
  }
  return lines;
}

bool counts_from_zero(const TableLine& line, std::size_t first) {
  for (std::size_t column = first; column < line.cells.size(); ++column) {
    if (line.cells[column] != std::to_string(column - first)) return false;
  }
  return line.cells.size() > first;
}

bool is_pandas_heading(const TableLine& line, TableLines later) {
  if (line.cells.size() < 2) return false;
  if (line.cells[0].empty()) return counts_from_zero(line, 1);
  if (!counts_from_zero(line, 0) || later.size() < 2) return false;
  // pandas writes every real with its point.
  const auto has_integer = [](const TableLine& row) { return row.has(CellKind::integer); };
  if (std::ranges::none_of(later, has_integer)) return true;
  // Many a table starts with the row "0,1".
  return line.cells.size() > 2 && 2 * std::ranges::count_if(later, has_decimals) > std::ssize(later);
}

bool is_shape_line(const TableLine& line, const TableLine& row) {
  if (line.cells.size() != 2 || !std::ranges::all_of(line.cells, is_plain_integer)) return false;
  return line.cells[1] == std::to_string(row.numbers) || line.cells[1] == std::to_string(row.cells.size());
}

bool starts_with_index(TableLines rows) {
  std::set<std::string_view> names;
  for (const TableLine& row : rows) {
    if (row.kinds[0] == CellKind::integer || row.starts_with_quote) names.insert(row.cells[0]);
  }
  return names.size() == rows.size();
}

}  // namespace common
