// Sorts a table's first rows into titles, a header and points.
#include "plugins/registration/files/table_layout.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "base/spreadsheet.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/common/cells.hpp"

namespace registration {
namespace {

using common::refuse;

constexpr std::size_t examined_rows = 200;
constexpr std::size_t max_table_columns = 4096;
// Fewer rows may count up by chance.
constexpr std::size_t min_counting_rows = 5;

struct TableRow {
  std::string place;
  Names cells;
  std::vector<bool> is_number;

  [[nodiscard]] std::size_t count_numbers() const { return std::ranges::count(is_number, true); }
  [[nodiscard]] bool is_count() const { return cells.size() == 1 && is_plain_integer(cells.front()); }
  [[nodiscard]] bool is_all_numbers() const { return cells.size() >= 3 && count_numbers() == cells.size(); }
};

using TableRows = std::span<const TableRow>;

std::vector<TableRow> first_rows(const common::File& file) {
  std::vector<TableRow> rows;
  common::Cells cells(file);
  while (rows.size() < examined_rows && cells.next()) {
    if (cells.all().size() > max_table_columns)
      refuse(cells.place(), "the line has more than the limit of {} columns", max_table_columns);
    TableRow& row = rows.emplace_back(TableRow{.place = cells.place()});
    for (std::size_t column = 0; column < cells.all().size(); ++column) {
      row.cells.emplace_back(cells.all()[column]);
      row.is_number.push_back(cells.is_number(column));
    }
  }
  return rows;
}

struct TableHeader {
  std::string place;
  Names names;
  bool has_separators = false;  // Between spaces, one name may be several words.
  bool is_comment = false;
};

bool has_separators(std::string_view line) {
  return std::ranges::count_if(line, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '|'; }) >=
         2;
}

// The lines up to `end`, a place, that could be a header: rows and comments, from the last to the first.
std::vector<TableHeader> possible_headers(const common::File& file, TableRows rows, const std::string& end) {
  std::vector<TableHeader> headers;
  common::Lines lines(file, "");
  while (lines.next() && lines.place() != end) {
    if (lines.whole().size() > 16 * max_table_columns) continue;
    TableHeader header{.place = lines.place(), .has_separators = has_separators(lines.whole())};
    const auto row = std::ranges::find(rows, header.place, &TableRow::place);
    header.is_comment = row == rows.end() || lines.rest().find_first_of("#%") == 0;
    if (header.is_comment || row->cells.size() == 1) {
      header.names = split_names(lines.whole());
    } else if (header.has_separators && lines.whole().find_first_of(",;|") != std::string_view::npos) {
      header.names = row->cells;
      // Rows that are split at spaces leave the commas of "x, y, z" in the cells.
      if (row->cells.front().find_first_of(",;|") != std::string::npos)
        header.names = split_names(lines.whole());
    } else {
      header.names = header.has_separators ? split_names(lines.whole()) : names_from_words(row->cells);
    }
    if (headers.size() == examined_rows) headers.erase(headers.begin());
    headers.push_back(std::move(header));
  }
  std::ranges::reverse(headers);
  return headers;
}

bool has_fraction(const std::string& cell) {
  return cell.find_first_of(".,") != std::string::npos;
}

// Whole numbers above fractions may be a count, or a grid's width and height, and something else.
std::vector<double> possible_sizes(TableRows points) {
  const Names& cells = points.front().cells;
  if (points.size() <= min_counting_rows || cells.size() < 3 ||
      !std::ranges::all_of(cells, is_plain_integer) || std::ranges::none_of(points[1].cells, has_fraction))
    return {};
  const double first = tune::parse_number(cells[0]).value_or(0);
  return {first, first * tune::parse_number(cells[1]).value_or(0)};
}

// pandas numbers the columns that have no names. After an index's empty name that is certain; otherwise the
// row could be a point, unless those that follow have fractions.
bool numbers_the_columns(TableRows rows) {
  const Names& cells = rows.front().cells;
  if (cells.size() < 3) return false;
  const std::size_t first = cells.front().empty() ? 1 : 0;
  for (std::size_t column = first; column < cells.size(); ++column) {
    if (cells[column] != std::to_string(column - first)) return false;
  }
  return first == 1 || (rows.size() > 1 && std::ranges::any_of(rows[1].cells, has_fraction));
}

// Of the first row. A damaged point counts too, so that it is refused and not passed over. A title may hold
// numbers as well, but with words between them, and not in the places of the next row's.
bool may_be_point(TableRows rows) {
  const TableRow& row = rows.front();
  if (std::ranges::any_of(row.cells, tune::is_spreadsheet_error)) return true;
  if (row.is_number.front()) return row.count_numbers() >= 2;
  if (row.count_numbers() < 3) return false;
  const bool has_three_in_turn = !std::ranges::search_n(row.is_number, 3, true).empty();
  return has_three_in_turn || rows.size() == 1 || rows[1].is_number == row.is_number;
}

// As "1000 3": the numbers of rows and of columns.
bool gives_the_shape(TableRows rows) {
  const Names& cells = rows.front().cells;
  return rows.size() > 1 && cells.size() == 2 && is_plain_integer(cells[0]) &&
         cells[1] == std::to_string(rows[1].cells.size());
}

// Null if a point comes before any.
const TableRow* find_header_row(TableRows rows) {
  for (const TableRow& row : rows) {
    if (row.is_all_numbers()) break;
    if (row.count_numbers() > 0) continue;
    if (find_axes(row.cells.size() == 1 ? split_names(row.cells.front()) : row.cells, row.place)) return &row;
  }
  return nullptr;
}

// All that is above a header is a heading, whatever numbers it holds.
std::size_t count_heading_rows(TableRows rows) {
  const TableRow* header = find_header_row(rows);
  std::size_t first = header != nullptr ? header - rows.data() : 0;
  for (; first < rows.size(); ++first) {
    const TableRow& row = rows[first];
    const bool fills_header =
        header != nullptr && row.cells.size() > 2 && row.cells.size() == header->cells.size();
    if (may_be_point(rows.subspan(first)) || (fills_header && row.count_numbers() > 0)) break;
  }
  if (first == rows.size()) return first;
  if (gives_the_shape(rows.subspan(first)) || numbers_the_columns(rows.subspan(first))) ++first;
  return first;
}

bool has_labels(TableRows points) {
  return std::ranges::none_of(points, [](const TableRow& row) { return row.is_number.front(); });
}

bool has_distinct_integers(TableRows points) {
  std::set<std::string> seen;
  return std::ranges::all_of(points, [&](const TableRow& row) {
    return is_plain_integer(row.cells.front()) && seen.insert(row.cells.front()).second;
  });
}

bool counts_up(TableRows points, std::size_t column) {
  const auto value_in = [&](const TableRow& row) {
    return column < row.cells.size() ? tune::parse_number(row.cells[column]).value_or(NAN) : NAN;
  };
  const double first = std::floor(value_in(points.front()));
  for (std::size_t row = 0; row < points.size(); ++row) {
    if (value_in(points[row]) != first + static_cast<double>(row)) return false;
  }
  return points.size() >= min_counting_rows;
}

std::size_t width_of(TableRows points) {
  std::size_t width = 0;
  for (const TableRow& row : points) width = std::max(width, row.cells.size());
  return width;
}

// R and pandas may write no name for the index.
bool lacks_index_name(const TableHeader& header, TableRows points) {
  return header.names.size() + 1 == width_of(points) && (has_labels(points) || has_distinct_integers(points));
}

// Matches the header's names with the columns below it, which need not be as many.
void fit_header(const TableHeader& header, TableRows points, TableLayout& layout) {
  const std::size_t width = width_of(points);
  std::array<std::size_t, 3>& columns = layout.axes.columns;
  const auto [lowest, highest] = std::ranges::minmax(columns);
  if (lacks_index_name(header, points)) {
    layout.unnamed = 1;
    for (std::size_t& column : columns) ++column;
  } else if (header.names.size() > width && width >= 3 && highest > 2 &&
             (!header.has_separators || (header.is_comment && highest >= width))) {
    if (width > 3 || highest != lowest + 2)
      refuse(header.place, "the header has {} words for {} columns; write one word for each, or use commas",
             header.names.size(), width);
    for (std::size_t& column : columns) column -= lowest;
  }
}

// False if no header names them.
bool find_named_axes(const std::vector<TableHeader>& headers, TableRows points, TableLayout& layout) {
  // A row that names them counts for more than a comment.
  for (const bool is_comment : {false, true}) {
    for (const TableHeader& header : headers) {
      if (header.is_comment != is_comment) continue;
      const std::optional<Axes> axes = find_axes(header.names, header.place);
      if (!axes) continue;
      layout.axes = *axes;
      layout.has_header = !is_comment;
      fit_header(header, points, layout);
      return true;
    }
  }
  return false;
}

void assume_axes(const std::string& name, const std::vector<TableHeader>& headers, TableRows points,
                 TableLayout& layout) {
  const std::size_t width = width_of(points);
  const auto header = std::ranges::find_if(headers, [&](const TableHeader& one) {
    if (one.is_comment) return one.names.size() == width && (one.has_separators || &one == headers.data());
    return one.names.size() == width || (width > 3 && lacks_index_name(one, points));
  });
  if (header != headers.end()) {
    Names names = header->names;
    if (names.size() < width) names.insert(names.begin(), "");
    layout.axes = first_three_axes(names, header->place);
    layout.has_header = !header->is_comment;
  }
  if (layout.axes.columns[0] == 0 && width > 3 && has_labels(points)) layout.axes.columns = {1, 2, 3};
  const std::size_t first = layout.axes.columns[0];
  if (width > first + 3 && counts_up(points, first))
    refuse(points.front().place,
           "column {} counts the rows, so it may be x or an index; add a header such as 'id x y z'",
           first + 1);
  if (first > 0 || layout.has_header)
    layout.notes.push_back(fmt::format("{}: no columns are named x, y and z, so columns {} to {} are taken",
                                       name, first + 1, first + 3));
}

}  // namespace

bool is_plain_integer(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

TableLayout find_layout(const common::File& file) {
  const std::vector<TableRow> rows = first_rows(file);
  TableLayout layout{.heading_rows = count_heading_rows(rows)};
  const TableRows headings = std::span(rows).first(layout.heading_rows);
  std::vector<TableRow> points;
  // Up to a later header.
  for (const TableRow& row : std::span(rows).subspan(layout.heading_rows)) {
    if (!points.empty() && row.count_numbers() == 0) break;
    if (!row.is_count()) points.push_back(row);
  }
  if (points.empty()) {
    // The reader then names the first cell that is no number.
    layout.heading_rows = std::min<std::size_t>(layout.heading_rows, 1);
    return layout;
  }
  const std::vector<TableHeader> headers = possible_headers(file, headings, points.front().place);
  if (!find_named_axes(headers, points, layout)) assume_axes(file.name, headers, points, layout);
  if (layout.heading_rows == 0) layout.possible_sizes = possible_sizes(points);

  const auto titles = std::ranges::count_if(headings, [](const TableRow& row) { return !row.is_count(); });
  if (titles > (layout.has_header ? 1 : 0))
    layout.notes.push_back(fmt::format("{}: the points start here; the lines above are taken for headings",
                                       points.front().place));
  return layout;
}

}  // namespace registration
