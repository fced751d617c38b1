// Recognises and reads a scan that has x, y and z in rows, as a (3, points) array is saved.
#include <cmath>
#include <set>

#include "base/spreadsheet.hpp"
#include "plugins/registration/files/formats.hpp"
#include "plugins/registration/files/header_fit.hpp"

namespace registration {
namespace {

using common::refuse;

// Position, normal, colour and a few more.
constexpr std::size_t max_point_attributes = 16;
constexpr std::size_t max_title_lines = 8;

// Titles, and the names or numbers that R and pandas put above the columns.
std::size_t count_lines_above_values(TableRows lines) {
  const TableRow& last = lines.back();
  std::size_t count = 0;
  while (count + 1 < lines.size() && 2 * lines[count].numbers <= last.numbers) ++count;
  const TableRows later = lines.subspan(count + 1);
  // Over three rows, a fourth that counts the columns is no attribute.
  if (later.size() == 3 && counts_from_zero(lines[count], 0) && last.numbers > max_point_attributes)
    return count + 1;
  return is_pandas_heading(lines[count], later) ? count + 1 : count;
}

// Whether a line above `first_row` counts the rows as points, or names x, y and z among the columns.
bool heading_announces_points(const common::File& file, const TableRow& first_row) {
  const bool is_narrow = first_row.cells.size() <= max_point_attributes;
  common::Lines lines(file, "");
  while (lines.next() && lines.place() != first_row.place) {
    if (is_narrow && is_plain_integer(lines.rest())) return true;
    const Names names = split_names(lines.whole());
    // A comment of "x y z" above long rows names the rows.
    const bool may_name_columns = is_narrow || names.size() + 1 >= first_row.cells.size();
    if (may_name_columns && find_axes(names, lines.place())) return true;
  }
  return false;
}

// Whether each row starts with its name or its number.
bool rows_are_labelled(TableRows rows) {
  if (has_labels(rows)) return true;
  for (const std::size_t first : {0, 1}) {
    std::size_t counted = 0;
    while (counted < rows.size() && rows[counted].cells[0] == std::to_string(first + counted)) ++counted;
    if (counted == rows.size()) return true;
  }
  return false;
}

Names labels_of(TableRows rows) {
  Names labels;
  for (const TableRow& row : rows) labels.push_back(row.cells[0]);
  return labels;
}

std::optional<Axes> axes_among_labels(TableRows rows) {
  // P0, P1 and P2 name axes above columns, but points before rows.
  if (!has_labels(rows) || rows.front().cells[0].ends_with('0')) return std::nullopt;
  return find_axes(labels_of(rows), rows.front().place);
}

// Of a line such as "# z y x" above three rows. Null if it does not give their order.
std::optional<Axes> axes_in_title(const Names& names, const std::string& place) {
  std::optional<Axes> axes = find_axes(names, place);
  if (!axes) {
    if (names.size() == 3 && std::ranges::all_of(names, names_a_column)) first_three_axes(names, place);
    return std::nullopt;
  }
  const auto [lowest, highest] = std::ranges::minmax(axes->columns);
  if (highest != lowest + 2) {
    if (std::ranges::is_sorted(axes->columns)) return std::nullopt;
    refuse(place, "this line may give the order of the rows below; start each row with x, y or z");
  }
  for (std::size_t& row : axes->columns) row -= lowest;
  return axes;
}

// By their labels, else by the lines above them. Names that a header may not have are refused here too.
Axes axes_of_three_rows(const common::File& file, TableRows rows) {
  std::optional<Axes> axes;
  if (has_labels(rows)) {
    const Names labels = labels_of(rows);
    axes = find_axes(labels, rows.front().place);
    if (axes) return *axes;
    first_three_axes(labels, rows.front().place);
  }
  common::Lines lines(file, "");
  while (lines.next() && lines.place() != rows.front().place) {
    const std::optional<Axes> named = axes_in_title(split_names(lines.whole()), lines.place());
    if (!named) continue;
    if (axes && axes->columns != named->columns)
      refuse(lines.place(),
             "this line and an earlier one order the rows differently; start each row with x, y or z");
    if (!axes || axes->unit.empty()) axes = named;
  }
  return axes.value_or(Axes{});
}

// Those that a heading calls "Total", "Mean" or the like. They are noted.
std::set<std::size_t> summary_columns(TableRows lines, std::size_t width, Scan& scan) {
  const auto is_summary = [](const std::string& cell) {
    return tune::summary_label(cell) != tune::SummaryLabel::none;
  };
  std::set<std::size_t> columns;
  for (const TableRow& line : lines) {
    // R writes no name above the labels.
    if (line.cells.size() != width && line.cells.size() + 1 != width) continue;
    // A short line may be a title.
    if (width <= max_point_attributes && !is_summary(line.cells.back())) continue;
    for (std::size_t i = 1; i < line.cells.size(); ++i) {
      if (is_summary(line.cells[i])) columns.insert(i + width - line.cells.size());
    }
  }
  if (!columns.empty()) {
    scan.notes.push_back(fmt::format("{}: column {} is left out, as is any other that is named as totals are",
                                     scan.name, *columns.begin() + 1));
  }
  return columns;
}

std::vector<double> values_of_row(const common::Cells& cells, const std::set<std::size_t>& skipped) {
  std::vector<double> values;
  for (std::size_t column = 0; column < cells.all().size(); ++column) {
    if (skipped.contains(column)) continue;
    const std::string_view cell = cells.all()[column];
    if (kind_of_cell(cells, column) == common::CellKind::text || tune::is_spreadsheet_error(cell))
      refuse(cells.place(), "column {} is '{}', not a number", column + 1, cell.substr(0, 40));
    values.push_back(cells.number(column).value_or(NAN));
  }
  return values;
}

// `rows` counts from the file's first, and the `skipped` columns hold no points.
void read_rows(const common::File& file, const std::array<std::size_t, 3>& rows,
               const std::set<std::size_t>& skipped, Scan& scan) {
  std::array<std::vector<double>, 3> values;
  common::Cells cells(file);
  for (std::size_t row = 0; cells.next(); ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (rows.at(axis) == row) values.at(axis) = values_of_row(cells, skipped);
    }
  }
  const auto& [x, y, z] = values;
  if (x.size() != y.size() || x.size() != z.size())
    refuse(file.name, "its rows of x, y and z have {}, {} and {} numbers", x.size(), y.size(), z.size());
  for (std::size_t i = 0; i < x.size(); ++i) scan.add(x[i], y[i], z[i]);
  for (std::string& note : cells.notes_on_cells()) scan.notes.push_back(std::move(note));
}

}  // namespace

bool has_points_in_columns(std::size_t rows, std::size_t width, Scan& scan) {
  if (rows > 3 && rows <= max_point_attributes && width > max_point_attributes) {
    refuse(scan.name, "its shape is ({0}, {1}), which may be {0} points or {1}; save only x, y and z", rows,
           width);
  }
  if (rows != 3 || width <= 3) return false;
  if (width <= max_point_attributes)
    scan.notes.push_back(fmt::format("{}: its three rows are taken for x, y and z", scan.name));
  return true;
}

bool read_transposed_table(const common::File& file, Scan& scan) {
  common::Cells cells(file);
  const std::vector<TableRow> lines = first_lines(cells, max_title_lines + max_point_attributes);
  if (lines.size() < 3 || cells.next() || width_of(lines) <= 3) return false;
  const std::size_t above = count_lines_above_values(lines);
  const TableRows rows = TableRows(lines).subspan(above);
  std::optional<Axes> axes = axes_among_labels(rows);
  std::size_t first = 1;
  if (!axes) {
    if (heading_announces_points(file, rows.front())) return false;
    const std::size_t width = width_of(rows);
    const bool is_labelled = rows_are_labelled(rows);
    const bool has_names =
        above > 0 && lines[above - 1].numbers == 0 && lines[above - 1].cells.size() + 1 >= width;
    // A few numbers after a label, or under names, are a point's.
    if (width <= max_point_attributes && (is_labelled || has_names)) return false;
    // Only a heading that leaves room for an index tells it from a first point of (0, 1, 2) or (1, 2, 3).
    const bool heading_skips_column =
        above > 0 && (lines[above - 1].cells[0].empty() || lines[above - 1].cells.size() + 1 == width);
    if (!has_labels(rows) && !(is_labelled && heading_skips_column)) first = 0;
    if (!has_points_in_columns(rows.size(), width - first, scan)) return false;
    if (is_labelled && first == 0)
      refuse(rows.front().place,
             "column 1 counts the rows, so it may be an index or a point; start the rows with x, y and z");
    axes = axes_of_three_rows(file, rows);
  }
  for (std::size_t& row : axes->columns) row += above;
  scan.unit = axes->unit;
  std::set<std::size_t> skipped = summary_columns(lines, width_of(rows), scan);
  if (first == 1) skipped.insert(0);
  read_rows(file, axes->columns, skipped, scan);
  return true;
}

}  // namespace registration
