// Sorts a table's first rows into titles, a header and points.
#include "plugins/registration/files/table_layout.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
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

std::vector<TableRow> first_rows(const common::File& file) {
  common::Cells cells(file);
  std::vector<TableRow> rows = first_lines(cells, examined_rows);
  for (const TableRow& row : rows) {
    if (row.cells.size() > max_table_columns)
      refuse(row.place, "the line has more than the limit of {} columns", max_table_columns);
  }
  return rows;
}

bool is_all_numbers(const TableRow& row) {
  return row.cells.size() >= 3 && row.numbers == row.cells.size();
}

bool have_numbers_in_same_columns(const TableRow& one, const TableRow& other) {
  return std::ranges::equal(one.kinds, other.kinds, {}, common::is_numeric, common::is_numeric);
}

bool has_separators(std::string_view line) {
  return std::ranges::count_if(line, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '|'; }) >=
         2;
}

// An indented header may merely be aligned with its columns. It leaves one out if the whole of the first cell
// fits in front of it, or if single spaces separate its names.
bool has_blank_name(std::string_view header, std::string_view row) {
  const std::size_t indent = header.find_first_not_of(" \t");
  const std::size_t first_cell_end = row.find_first_of(" \t", row.find_first_not_of(" \t"));
  if (indent == 0 || indent == std::string_view::npos) return false;
  const bool row_is_indented = row.find_first_of(" \t") == 0;
  return indent >= first_cell_end || (!row_is_indented && header.find("  ") == std::string_view::npos);
}

// The lines up to `end`, a place, that could be a header: rows and comments, from the last to the first.
std::vector<TableHeader> possible_headers(const common::File& file, TableRows rows, const std::string& end) {
  std::vector<TableHeader> headers;
  common::Lines lines(file, "");
  std::string_view last_line;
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
    last_line = lines.whole();
  }
  if (!headers.empty() && !headers.back().is_comment)
    headers.back().has_blank_name = has_blank_name(last_line, lines.whole());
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

// Of the first row. A damaged point counts too, so that it is refused and not passed over. A title may hold
// numbers as well, but with words between them, and not in the places of the next row's.
bool may_be_point(TableRows rows) {
  const TableRow& row = rows.front();
  if (std::ranges::any_of(row.cells, tune::is_spreadsheet_error)) return true;
  if (row.is_number(0)) return row.numbers >= 2;
  const bool has_only_x_damaged = row.cells.size() == 3 && row.numbers == 2 && has_fraction(row.cells[1]) &&
                                  has_fraction(row.cells[2]) && !row.cells[0].ends_with(':');
  if (has_only_x_damaged && rows.size() > 1 && rows[1].cells.size() == 3) return true;
  if (row.numbers < 3) return false;
  // As "Scanner position: 1.5 2.5 0" above rows that have no labels.
  const bool has_caption =
      std::ranges::any_of(row.cells, [](const std::string& cell) { return cell.ends_with(':'); });
  if (rows.size() > 1 && is_all_numbers(rows[1]) && (has_caption || row.cells.size() != rows[1].cells.size()))
    return false;
  const bool has_three_in_turn = !std::ranges::search_n(row.kinds, 3, true, {}, common::is_numeric).empty();
  return has_three_in_turn || rows.size() == 1 || have_numbers_in_same_columns(rows[1], row);
}

// Those after the first `skipped`, up to the next count. It takes a pass over the file.
double count_rows_after(const common::File& file, std::size_t skipped) {
  common::Cells cells(file);
  double count = 0;
  for (std::size_t row = 0; cells.next(); ++row) {
    if (row < skipped) continue;
    if (cells.all().size() == 1 && is_plain_integer(cells.all().front())) break;
    ++count;
  }
  return count;
}

// As "640 480", if so many points follow.
bool gives_the_grid(const common::File& file, TableRows rows, std::size_t at) {
  const Names& cells = rows[at].cells;
  if (cells.size() != 2 || !std::ranges::all_of(cells, is_plain_integer)) return false;
  const double size = tune::parse_number(cells[0]).value_or(0) * tune::parse_number(cells[1]).value_or(0);
  return size == count_rows_after(file, at + 1);
}

// Chemistry's XYZ has a count, a title that may hold anything, and then labelled points.
bool has_title_after_count(const common::File& file, TableRows rows) {
  if (rows.size() < 3 || !rows[0].is_count() || rows[1].numbers == 0) return false;
  if (have_numbers_in_same_columns(rows[1], rows[2]) && rows[2].is_number(0)) return false;
  return tune::parse_number(rows[0].cells.front()) == count_rows_after(file, 2);
}

// Null if a point comes before any.
const TableRow* find_header_row(TableRows rows) {
  for (const TableRow& row : rows) {
    if (is_all_numbers(row)) break;
    if (row.numbers > 0) {
      // Further columns may be named by numbers, such as wavelengths.
      const auto first_number = std::ranges::find_if(row.kinds, common::is_numeric) - row.kinds.begin();
      const Names words(row.cells.begin(), row.cells.begin() + first_number);
      const bool is_as_wide = row.cells.size() == rows.back().cells.size();
      if (is_as_wide && find_axes(words, row.place)) return &row;
      continue;
    }
    if (find_axes(row.cells.size() == 1 ? split_names(row.cells.front()) : row.cells, row.place)) return &row;
  }
  return nullptr;
}

// All that is above a header is a heading, whatever numbers it holds.
std::size_t count_heading_rows(const common::File& file, TableRows rows) {
  const TableRow* header = find_header_row(rows);
  std::size_t first = header != nullptr ? header - rows.data() + 1 : 0;
  for (; first < rows.size(); ++first) {
    const TableRow& row = rows[first];
    const bool fills_header =
        header != nullptr && row.cells.size() > 2 && row.cells.size() == header->cells.size();
    if (may_be_point(rows.subspan(first)) || (fills_header && row.numbers > 0)) break;
  }
  if (first == rows.size()) return first;
  const TableRows later = rows.subspan(first + 1);
  const bool gives_the_shape = !later.empty() && is_shape_line(rows[first], later.front());
  if (gives_the_shape || gives_the_grid(file, rows, first) || is_pandas_heading(rows[first], later)) ++first;
  return first;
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

// GSLIB gives the number of columns, and then each name on a line of its own.
std::optional<TableHeader> listed_names(TableRows headings, std::size_t width) {
  if (headings.size() <= width) return std::nullopt;
  const TableRow& count = headings[headings.size() - width - 1];
  if (count.cells != Names{std::to_string(width)}) return std::nullopt;
  TableHeader header{.place = count.place, .has_separators = true};
  for (const TableRow& row : headings.last(width)) header.names.push_back(tune::join(row.cells, " "));
  return header;
}

struct NamedAxes {
  const TableHeader* header = nullptr;
  HeaderFit fit;
};

// A comment that names every column counts for more than one that does not.
std::optional<NamedAxes> axes_in_comments(const std::vector<TableHeader>& headers, TableRows points) {
  std::vector<NamedAxes> found;
  for (const TableHeader& header : headers) {
    const bool is_settled = !found.empty() && found.front().fit.is_complete;
    if (!header.is_comment || (is_settled && header.names.size() != width_of(points))) continue;
    if (const std::optional<HeaderFit> fit = fit_header(header, points))
      found.push_back({.header = &header, .fit = *fit});
  }
  if (found.empty()) return std::nullopt;
  const auto is_complete = [](const NamedAxes& one) { return one.fit.is_complete; };
  if (std::ranges::any_of(found, is_complete)) std::erase_if(found, std::not_fn(is_complete));
  for (const NamedAxes& other : found) {
    if (other.fit.axes.columns != found.front().fit.axes.columns)
      refuse(other.header->place, "this comment and {} put x, y and z in different columns; remove one",
             found.front().header->place);
  }
  return found.front();
}

// A row that names them counts for more than a comment.
std::optional<NamedAxes> find_named_axes(const std::vector<TableHeader>& headers, TableRows points) {
  for (const TableHeader& header : headers) {
    if (header.is_comment) continue;
    if (const std::optional<HeaderFit> fit = fit_header(header, points))
      return NamedAxes{.header = &header, .fit = *fit};
  }
  return axes_in_comments(headers, points);
}

void take_named_axes(const NamedAxes& named, TableRows points, TableLayout& layout) {
  layout.axes = named.fit.axes;
  layout.unnamed = named.fit.unnamed;
  layout.has_header = !named.header->is_comment;
  const std::array<std::size_t, 3>& columns = layout.axes.columns;
  if (!named.fit.is_complete && std::ranges::min(columns) == 0) require_no_index(points, 0);
  if (named.header->is_comment && columns != Axes().columns)
    layout.notes.push_back(fmt::format("{}: by this comment, x, y and z are columns {}, {} and {}",
                                       named.header->place, columns[0] + 1, columns[1] + 1, columns[2] + 1));
}

void assume_axes(const std::string& name, const std::vector<TableHeader>& headers, TableRows points,
                 TableLayout& layout) {
  const std::size_t width = width_of(points);
  const auto header = std::ranges::find_if(headers, [&](const TableHeader& one) {
    const auto is_measure = [](const std::string& word) {
      return has_fraction(word) && tune::parse_number(word);
    };
    if (std::ranges::any_of(one.names, is_measure)) return false;
    if (one.is_comment && !one.has_separators && std::ranges::any_of(one.names, is_prose)) return false;
    if (one.is_comment) return one.names.size() == width && (one.has_separators || &one == headers.data());
    return one.names.size() == width || (width > 3 && lacks_index_name(one, points));
  });
  bool names_x = false;
  if (header != headers.end()) {
    Names names = header->names;
    if (names.size() < width) names.insert(names.begin(), "");
    layout.axes = first_three_axes(names, header->place);
    layout.has_header = !header->is_comment;
    const std::size_t x_column = layout.axes.columns[0];
    names_x = x_column < names.size() && tune::lower_case(names[x_column]) == "x";
  }
  if (layout.axes.columns[0] == 0 && width > 3 && has_labels(points)) layout.axes.columns = {1, 2, 3};
  const std::size_t first = layout.axes.columns[0];
  if (width > first + 3 && counts_up(points, first))
    refuse(points.front().place,
           "column {} counts the rows, so it may be x or an index; add a header such as 'id x y z'",
           first + 1);
  if (!names_x) require_no_index(points, first);
  if (first > 0 || layout.has_header)
    layout.notes.push_back(fmt::format("{}: no columns are named x, y and z, so columns {} to {} are taken",
                                       name, first + 1, first + 3));
}

}  // namespace

TableLayout find_layout(const common::File& file) {
  const std::vector<TableRow> rows = first_rows(file);
  TableLayout layout{.heading_rows = count_heading_rows(file, rows)};
  const bool has_title = layout.heading_rows == 1 && has_title_after_count(file, rows);
  if (has_title) layout.heading_rows = 2;
  const TableRows headings = std::span(rows).first(layout.heading_rows);
  std::vector<TableRow> points;
  // Up to a later header.
  for (const TableRow& row : std::span(rows).subspan(layout.heading_rows)) {
    if (!points.empty() && row.numbers == 0) break;
    if (!row.is_count()) points.push_back(row);
  }
  if (points.empty()) {
    // The reader then names the first cell that is no number.
    layout.heading_rows = std::min<std::size_t>(layout.heading_rows, 1);
    return layout;
  }
  std::vector<TableHeader> headers;
  if (!has_title) headers = possible_headers(file, headings, points.front().place);
  if (const std::optional<TableHeader> list = listed_names(headings, width_of(points)))
    headers.push_back(*list);
  if (const std::optional<NamedAxes> named = find_named_axes(headers, points)) {
    take_named_axes(*named, points, layout);
  } else {
    assume_axes(file.name, headers, points, layout);
  }
  if (layout.heading_rows == 0) layout.possible_sizes = possible_sizes(points);

  const auto titles = std::ranges::count_if(headings, [](const TableRow& row) { return !row.is_count(); });
  if (titles > (layout.has_header ? 1 : 0))
    layout.notes.push_back(fmt::format("{}: the points start here; the lines above are taken for headings",
                                       points.front().place));
  return layout;
}

}  // namespace registration
