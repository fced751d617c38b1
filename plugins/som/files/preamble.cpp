// Tells a table's preamble from its rows.
#include "plugins/som/files/preamble.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace som {
namespace {

using common::Cells;
using common::refuse;

constexpr std::size_t max_heading_lines = 20;

using Line = common::TableLine;
using Sample = common::TableLines;

// A count of rows or columns, or 0 if that word is missing or is none.
std::size_t size_in(const std::vector<std::string>& words, std::size_t index) {
  if (index >= words.size()) return 0;
  const double size = tune::parse_any_number(words[index]).value_or(0);
  if (!(size >= 1 && size <= INT32_MAX) || size != std::floor(size)) return 0;
  return static_cast<std::size_t>(size);
}

// The lines that start with '%'. A .lrn file has its rows, columns, column types and names; a .wts file has
// its map's rows and columns, and its features.
std::optional<Preamble> read_esom_header(const common::File& file) {
  std::array<std::vector<std::string>, 4> given;
  common::Lines lines(file);
  for (std::vector<std::string>& words : given) {
    if (!lines.next() || !lines.rest().starts_with('%')) break;
    words = tune::split_list(lines.rest().substr(1), " \t");
  }
  const std::size_t rows = size_in(given[0], 0);
  const std::size_t map_columns = size_in(given[0], 1);
  // Anything else is comments.
  if (rows == 0 || size_in(given[1], 0) == 0) return std::nullopt;
  if (map_columns > 0) return Preamble{.announced_rows = rows * map_columns, .map_rows = rows};
  return Preamble{.announced_rows = rows, .types = given[2], .names = given[3]};
}

// The SOM Toolbox writes them into a comment that starts with "#n".
std::vector<std::string> component_names(const common::File& file) {
  common::Lines lines(file, "");
  for (std::size_t line = 0; line < max_heading_lines; ++line) {
    if (!lines.next()) break;
    if (lines.word("name") == "#n") return tune::split_list(lines.rest(), " \t");
  }
  return {};
}

std::size_t count_rows(const common::File& file) {
  std::size_t rows = 0;
  Cells cells(file);
  while (cells.next()) ++rows;
  return rows;
}

// SOM_PAK's first line is the dimension. In a codebook it goes on with the topology, the map's columns and
// rows and the neighbourhood. Other programs put the number of rows there.
std::optional<Preamble> read_size_line(const common::File& file, Sample lines) {
  if (lines.size() < 2) return std::nullopt;
  const std::vector<std::string> words = tune::split_list(tune::join(lines[0].cells, " "), " \t");
  const std::size_t size = size_in(words, 0);
  const bool has_topology = words.size() > 1 && (words[1] == "hexa" || words[1] == "rect");
  const std::size_t widest =
      std::ranges::max(lines.subspan(1), {}, [](const Line& line) { return line.cells.size(); }).cells.size();
  const bool stands_alone = words.size() == 1 && lines[0].width == 1 && widest > 1 && lines[1].numbers > 0;
  if (size == 0 || (!has_topology && !stands_alone)) return std::nullopt;
  Preamble preamble{.lines = 1};
  if (!has_topology && size > widest) {
    preamble.announced_rows = size;
    return preamble;
  }
  if (!has_topology && lines[1].numbers > size && count_rows(file) == size + 1) {
    refuse(lines[0].place,
           "{} could be SOM_PAK's dimension or the number of rows; remove the line, and name any labels in "
           "skip_columns",
           size);
  }
  preamble.dimension = size;
  preamble.names = component_names(file);
  const std::size_t units = size_in(words, 2) * size_in(words, 3);
  if (units > 0) {
    preamble.map_rows = size_in(words, 3);
    preamble.announced_rows = units;
  }
  return preamble;
}

// An ambiguous cell is taken to have a decimal mark.
std::optional<double> value_at(const Line& line, std::size_t column) {
  if (column >= line.cells.size() || !is_numeric(line.kinds[column])) return std::nullopt;
  const tune::Readings readings = tune::readings_of(line.cells[column]);
  if (readings.is_ambiguous() && line.cells[column].find(',') != std::string::npos)
    return readings.with_comma;
  return readings.with_point ? readings.with_point : readings.with_comma;
}

// The numbers of `row` in the columns where `line` has numbers.
std::vector<double> numbers_under(const Line& line, const Line& row) {
  std::vector<double> numbers;
  for (std::size_t column = 0; column < line.cells.size(); ++column) {
    const std::optional<double> value = value_at(row, column);
    if (value && is_numeric(line.kinds[column])) numbers.push_back(*value);
  }
  return numbers;
}

bool is_whole_above_fractions(const Line& line, Sample later) {
  const auto is_fraction = [](double number) { return number != std::floor(number); };
  const auto has_fraction = [&](const Line& row) {
    return std::ranges::any_of(numbers_under(line, row), is_fraction);
  };
  return !line.has(CellKind::real) && later.size() > 1 && std::ranges::all_of(later, has_fraction);
}

// A first line of the numbers of rows and columns. Above two columns it could be a row, too.
std::optional<Preamble> read_shape_line(const common::File& file, Sample lines) {
  if (lines.size() < 2 || !is_shape_line(lines[0], lines[1])) return std::nullopt;
  const std::size_t rows = size_in(lines[0].cells, 0);
  if (rows == 0 || count_rows(file) != rows + 1) return std::nullopt;
  if (lines[1].cells.size() == 2 && !is_whole_above_fractions(lines[0], lines.subspan(1))) {
    return Preamble{
        .notes = {lines[0].place + " is taken for a row; if it is the table's shape, start it with #"}};
  }
  return Preamble{.lines = 1,
                  .announced_rows = rows,
                  .notes = {lines[0].place + " is taken for the numbers of rows and columns"}};
}

bool starts_like_number(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of("+-.($<>~ ");
  return start != std::string_view::npos && cell[start] >= '0' && cell[start] <= '9';
}

// Years, wavelengths and the like, after a name for the rows' own names.
bool has_numbers_for_names(const Line& line, const Line& next) {
  static constexpr std::array corners{"",        "name",   "id",   "label", "sample", "class",
                                      "country", "region", "item", "year",  "date"};
  if (line.cells.size() < 3 || std::ranges::count(corners, tune::lower_case(line.cells[0])) == 0)
    return false;
  if (line.cells[0] == next.cells[0]) return false;
  double previous = -HUGE_VAL;
  for (std::size_t column = 1; column < line.cells.size(); ++column) {
    const std::optional<double> number = tune::parse_number(line.cells[column]);
    if (!(number > previous)) return false;
    previous = *number;
  }
  // A row whose name or first number is missing may rise too.
  return !line.cells[0].empty() || !line.has(CellKind::real);
}

bool rises(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
}

bool falls(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
}

// Whether it has several numbers, and its other cells could be names: a row's label comes again further down.
bool has_numbers_among_names(const Line& line, Sample later) {
  for (std::size_t column = 0; column < line.cells.size(); ++column) {
    const std::string& cell = line.cells[column];
    if (is_numeric(line.kinds[column]) || (column == 0 && cell.empty())) continue;
    const auto repeats_it = [&](const Line& row) {
      return column < row.cells.size() && row.cells[column] == cell;
    };
    if (line.kinds[column] == CellKind::missing || starts_like_number(cell) ||
        std::ranges::any_of(later, repeats_it))
      return false;
  }
  return line.numbers > 1;
}

bool are_years(const std::vector<double>& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return number >= 1800 && number <= 2200; });
}

// Rising whole numbers above fractions, or years above other numbers, whatever the corner says. Two numbers
// rise by chance too often.
bool is_scale_heading(const Line& line, Sample later) {
  if (line.has(CellKind::real) || later.size() < 2 || !has_numbers_among_names(line, later)) return false;
  const std::vector<double> numbers = numbers_under(line, line);
  if (!rises(numbers)) return false;
  if (numbers.size() > 2 && is_whole_above_fractions(line, later)) return true;
  const auto has_year = [&](const Line& row) {
    return std::ranges::any_of(numbers_under(line, row), [](double number) { return are_years({number}); });
  };
  return are_years(numbers) && std::ranges::none_of(later, has_year);
}

// Numbers in order that are unlike the rows under them, in their kind, their order or their size.
bool may_be_scale_heading(const Line& line, Sample later) {
  if (later.empty() || !has_numbers_among_names(line, later)) return false;
  const std::vector<double> numbers = numbers_under(line, line);
  const auto is_in_order = rises(numbers) ? rises : falls;
  if (!is_in_order(numbers)) return false;
  if (is_whole_above_fractions(line, later) || are_years(numbers)) return true;
  const double least = std::min(numbers.front(), numbers.back());
  bool has_other_order = numbers.size() > 2 && later.size() > 1;
  bool is_far_larger = true;
  for (const Line& row : later) {
    const std::vector<double> below = numbers_under(line, row);
    if (is_in_order(below)) has_other_order = false;
    if (std::ranges::any_of(below, [least](double number) { return 10 * std::abs(number) >= least; }))
      is_far_larger = false;
  }
  return has_other_order || is_far_larger;
}

// `row` is a typical row. What could be a row with a mistyped or missing cell is one, and is refused later.
bool is_title_or_names(const Line& line, const Line& row) {
  std::size_t names = 0;
  for (std::size_t column = 0; column < std::min(line.cells.size(), row.cells.size()); ++column) {
    const bool is_mistyped = line.numbers > 0 && starts_like_number(line.cells[column]);
    if (line.kinds[column] == CellKind::text && is_numeric(row.kinds[column]) && !is_mistyped) ++names;
  }
  if (line.numbers == 0 && line.cells.size() != row.cells.size()) return line.has(CellKind::text);
  if (line.cells.size() != row.cells.size()) {
    const bool has_words = names > 0 || (line.has(CellKind::text) && !line.has(CellKind::real));
    return has_words && line.numbers < row.numbers;
  }
  // A title may be as wide as the table by chance.
  const bool looks_like_data = line.has(CellKind::real) && 2 * line.numbers >= row.numbers;
  return names > 0 && !looks_like_data && 2 * line.numbers <= row.numbers;
}

std::size_t count_heading_lines(Sample lines, char separator) {
  const Line& row = *std::ranges::max_element(lines, {}, &Line::numbers);
  if (row.numbers == 0) return std::min(lines.size(), max_heading_lines);
  std::size_t count = 0;
  bool has_names = false;
  while (count + 1 < lines.size() && count < max_heading_lines) {
    const Line& line = lines[count];
    const Sample later = lines.subspan(count + 1);
    // Under the names, a line with a number is a row, whatever else it holds.
    if (has_names && line.numbers > 0 && line.width == row.width) break;
    // R names one column fewer than its rows have.
    const bool follows_short_names = count > 0 && lines[count - 1].cells.size() + 1 == line.cells.size();
    const bool is_of_numbers = has_numbers_for_names(line, later.front()) ||
                               (separator != ' ' && is_pandas_heading(line, later)) ||
                               (!follows_short_names && is_scale_heading(line, later));
    if (!is_title_or_names(line, row) && (has_names || !is_of_numbers)) break;
    if (line.cells.size() == row.cells.size()) has_names = true;
    ++count;
  }
  return count;
}

// R's write.table puts 1, 2, 3 and so on before the rows, and no name above them.
bool starts_with_row_numbers(Sample rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].cells[0] != std::to_string(row + 1)) return false;
  }
  return rows.size() > 1;
}

// Rows that were filtered or sorted keep their numbers. R quotes them, unless it is told not to.
bool starts_with_row_names(Sample rows, char separator) {
  if (rows.front().kinds[0] == CellKind::text || starts_with_row_numbers(rows)) return true;
  // Without quotes, a title has spaces too, and a decimal comma makes one more cell.
  if (!rows.front().starts_with_quote && (separator == ' ' || separator == ',')) return false;
  return starts_with_index(rows);
}

// The last heading names the columns, if it is as wide as they are.
void take_names(const Line& heading, Sample rows, char separator, Preamble& preamble) {
  const Line& row = rows.front();
  preamble.names = heading.cells;
  const bool is_too_short =
      heading.width < row.cells.size() && heading.cells.size() > 1 && heading.numbers == 0;
  const bool has_row_names = starts_with_row_names(rows, separator);
  if (is_too_short && heading.width + 1 == row.cells.size() && has_row_names) {
    preamble.names.insert(preamble.names.begin(), "");
  } else if (is_too_short && separator == ',') {
    refuse(row.place,
           "the row has {} columns, and the heading names {}; quote the numbers that hold a comma, or start "
           "a title with #",
           row.cells.size(), heading.width);
  } else if (heading.width < row.cells.size() && heading.numbers == 0) {
    preamble.notes.push_back(fmt::format("{} is taken for a title, since the rows have {} columns",
                                         heading.place, row.cells.size()));
  }
}

// The columns' numbers, a scale, or the dimension of a SOM_PAK table of one column.
bool may_be_heading(Sample rows) {
  const Line& first = rows.front();
  if (may_be_scale_heading(first, rows.subspan(1))) return true;
  if (first.cells.size() > 2) return counts_from_zero(first, 0);
  return first.cells == std::vector<std::string>{"1"} && rows.size() > 1 && rows[1].has(CellKind::real);
}

Preamble read_headings(Sample lines, char separator) {
  if (lines.empty()) return {};
  Preamble preamble{.lines = count_heading_lines(lines, separator)};
  const Sample rows = lines.subspan(preamble.lines);
  if (rows.empty()) return preamble;
  bool follows_names = false;
  for (const Line& heading : lines.first(preamble.lines)) {
    const bool is_as_wide = heading.cells.size() == rows.front().cells.size();
    const bool could_be_row =
        is_as_wide && (follows_names || std::ranges::any_of(heading.cells, starts_like_number));
    if (heading.numbers > 0 || could_be_row)
      preamble.notes.push_back(heading.place + " is taken for a heading");
    if (is_as_wide) follows_names = true;
  }
  if (preamble.lines > 0) take_names(lines[preamble.lines - 1], rows, separator, preamble);
  const bool has_names = follows_names || preamble.names.size() >= rows.front().cells.size();
  if (!has_names && may_be_heading(rows)) {
    preamble.notes.push_back(rows[0].place + " is taken for a row; if it is a heading, start it with #");
  }
  return preamble;
}

// The table is as wide as its first row, unless that lacks the last cells of a named table.
std::vector<CellKind> column_kinds(Sample rows, std::size_t names) {
  if (rows.empty()) return {};
  std::vector<CellKind> kinds = rows.front().kinds;
  const std::size_t widest_allowed = std::max(names, rows.front().width);
  for (const Line& row : rows) {
    if (row.kinds.size() > kinds.size() && row.kinds.size() <= widest_allowed)
      kinds.resize(row.kinds.size(), CellKind::missing);
    for (std::size_t column = 0; column < std::min(kinds.size(), row.kinds.size()); ++column) {
      if (kinds[column] == CellKind::missing) kinds[column] = row.kinds[column];
    }
  }
  return kinds;
}

}  // namespace

std::string_view comment_marks(const common::File& file) {
  common::Lines lines(file, "#%");
  const bool is_arff = lines.next() && tune::lower_case(lines.word("relation")) == "@relation";
  return is_arff ? "%@" : "#%";
}

Preamble read_preamble(const common::File& file) {
  Cells cells(file, comment_marks(file));
  const std::vector<Line> lines = first_lines(cells, 2 * max_heading_lines);
  if (!lines.empty() && (lines[0].cells[0].starts_with('{') || lines[0].cells[0].starts_with("[{")))
    refuse(lines[0].place, "it is JSON or sparse ARFF, which is not read here; save the table as CSV");
  std::optional<Preamble> declared = read_esom_header(file);
  if (!declared) declared = read_size_line(file, lines);
  if (!declared) declared = read_shape_line(file, lines);
  Preamble preamble = declared ? std::move(*declared) : read_headings(lines, cells.separator());
  preamble.columns = column_kinds(Sample(lines).subspan(preamble.lines), preamble.names.size());
  return preamble;
}

}  // namespace som
