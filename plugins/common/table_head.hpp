// The first lines of a table, and the headings that pandas, R and other programs put among them.
#pragma once

#include <algorithm>

#include "plugins/common/cells.hpp"

namespace common {

enum class CellKind : std::uint8_t {
  integer,  // Digits alone.
  real,
  missing,  // Empty, NA, a spreadsheet's error and the like.
  text,
};

CellKind kind_of_cell(const Cells& cells, std::size_t column);

inline bool is_numeric(CellKind kind) {
  return kind == CellKind::integer || kind == CellKind::real;
}

// Digits alone, as in a count or an index.
bool is_plain_integer(std::string_view cell);

struct TableLine {
  std::string place;
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  std::size_t width = 0;  // With the empty cells at its end.
  std::size_t numbers = 0;
  bool starts_with_quote = false;

  [[nodiscard]] bool has(CellKind kind) const { return std::ranges::count(kinds, kind) > 0; }
  [[nodiscard]] bool is_number(std::size_t column) const { return is_numeric(kinds[column]); }
  [[nodiscard]] bool is_count() const { return cells.size() == 1 && kinds[0] == CellKind::integer; }
};

using TableLines = std::span<const TableLine>;

// The next `most` rows. Of a table that is very wide it gives fewer, but at least five.
std::vector<TableLine> first_lines(Cells& cells, std::size_t most);

// Whether the cells from `first` on are 0, 1, 2 and so on.
bool counts_from_zero(const TableLine& line, std::size_t first);

// pandas numbers the columns that have no names. After an index's empty name that is certain; otherwise the
// line could be a row, unless the `later` ones have fractions.
bool is_pandas_heading(const TableLine& line, TableLines later);

// As "1000 3" above a row of three numbers. The caller may count the rows.
bool is_shape_line(const TableLine& line, const TableLine& row);

// Whether the first column could be the index for which R and pandas write no name: its cells differ, and
// are whole numbers or are quoted.
bool starts_with_index(TableLines rows);

}  // namespace common
