// Splits rows as spreadsheets and scripts write them.
#include "plugins/common/cells.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/spreadsheet.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace common {
namespace {

using Row = std::span<const std::string_view>;

constexpr int rows_to_sample = 20;

Row without_empty_end(Row cells) {
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells;
}

bool holds_number(std::string_view cell) {
  return tune::readings_of(cell).is_number();
}

std::size_t count_numbers(Row cells) {
  return std::ranges::count_if(cells, holds_number);
}

bool next_uncommented(tune::TableRows& rows) {
  while (rows.next()) {
    if (!rows.is_comment()) return true;
  }
  return false;
}

// How well a separator explains the first rows.
struct SeparatorFit {
  bool matches_heading = false;  // A line of names has as many cells as the row of numbers under it.
  std::size_t digits = 0;        // In cells that are numbers.
  bool splits = false;
  std::size_t heading_cells = 0;  // Of the line above the first row of numbers.

  [[nodiscard]] auto rank() const { return std::pair(digits, splits); }
};

SeparatorFit fit_of(std::string_view text, const tune::TableRows::Options& options) {
  SeparatorFit fit;
  tune::TableRows rows(text, options);
  std::size_t heading_cells = 0;
  for (int row = 0; row < rows_to_sample; ++row) {
    if (!next_uncommented(rows)) break;
    std::size_t digits = 0;
    for (const std::string_view cell : rows.cells()) {
      if (holds_number(cell))
        digits += std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
    }
    const std::size_t cells = rows.cells().size();
    const bool is_first_row = digits > 0 && fit.digits == 0;
    if (is_first_row && cells > 1 && cells == heading_cells) fit.matches_heading = true;
    if (is_first_row) fit.heading_cells = heading_cells;
    if (digits > 0 && cells > 1) fit.splits = true;
    heading_cells = cells;
    fit.digits += digits;
  }
  return fit;
}

SeparatorFit fit_of(std::string_view text, char separator, std::string_view comments) {
  return fit_of(text, {.separator = separator, .comments = comments, .max_cells = max_row_cells});
}

// Whether rows such as "1,5" or "1 250", which `separator` would split, are single numbers under one name.
bool splits_single_column(std::string_view text, char separator, std::string_view comments) {
  if (separator != ',' && separator != ' ') return false;
  const SeparatorFit split = fit_of(text, separator, comments);
  return split.splits && split.heading_cells == 1 && fit_of(text, '|', comments).digits == split.digits;
}

char separator_of(std::string_view text, std::string_view comments) {
  if (const std::optional<char> declared = tune::declared_separator(text)) return *declared;
  // A single column gets the one that says nothing of its decimal mark.
  char best = '|';
  SeparatorFit best_fit;
  std::optional<char> under_heading;
  // Spaces and commas lose a draw, since they also stand within numbers.
  for (const char separator : {'|', ';', '\t', ' ', ','}) {
    const SeparatorFit fit = fit_of(text, separator, comments);
    if (fit.matches_heading && !under_heading) under_heading = separator;
    if (fit.rank() <= best_fit.rank()) continue;
    best = separator;
    best_fit = fit;
  }
  // Under "name,size", the row "item 1,5" has no decimal comma.
  if (best == ' ' && under_heading) return *under_heading;
  return splits_single_column(text, best, comments) ? '|' : best;
}

tune::TableRows::Options options_of(std::string_view text, std::string_view comments) {
  const tune::TableRows::Options usual{
      .separator = separator_of(text, comments), .comments = comments, .max_cells = max_row_cells};
  tune::TableRows rows(text, usual);
  if (fit_of(text, usual).digits > 0 || !next_uncommented(rows)) return usual;
  // A heading has nothing but comments under it, so their marks may start names such as "#1".
  const tune::TableRows::Options unmarked{
      .separator = separator_of(text, ""), .comments = "", .max_cells = max_row_cells};
  return unmarked.separator != ' ' && fit_of(text, unmarked).matches_heading ? unmarked : usual;
}

bool shows_decimal_point(std::string_view cell, char separator) {
  if (separator != ',' && tune::may_be_date(cell)) return false;
  const tune::Readings readings = tune::readings_of(cell);
  return readings.with_point && !readings.with_comma;
}

bool first_rows_show_point(std::string_view text, const tune::TableRows::Options& options) {
  tune::TableRows rows(text, options);
  for (int row = 0; row < rows_to_sample; ++row) {
    if (!next_uncommented(rows)) break;
    const bool is_all_numbers = count_numbers(rows.cells()) == rows.cells().size();
    const auto shows_point = [&](std::string_view cell) {
      return shows_decimal_point(cell, options.separator);
    };
    if (is_all_numbers && std::ranges::any_of(rows.cells(), shows_point)) return true;
  }
  return false;
}

bool has_only_points(std::string_view text, char separator, bool shows_point) {
  if (separator == ',') return text.find('"') == std::string_view::npos;
  if (text.find(',') != std::string_view::npos) return false;
  // No spreadsheet, which might group digits by points, writes spaces between its cells.
  return separator == ' ' || shows_point;
}

}  // namespace

Cells::Cells(const File& file, std::string_view comments)
    : name_(file.name),
      text_(tune::as_utf8(file.bytes, converted_)),
      options_(options_of(text_, comments)),
      rows_(text_, options_),
      shape_(sample_shape()),
      shows_point_(first_rows_show_point(text_, options_)),
      has_only_points_(has_only_points(text_, options_.separator, shows_point_)) {}

Cells::Shape Cells::sample_shape() const {
  Shape shape;
  tune::TableRows rows(text_, options_);
  for (int row = 0; row < rows_to_sample; ++row) {
    if (!next_uncommented(rows)) break;
    const Row cells = without_empty_end(rows.cells());
    const std::size_t numbers = count_numbers(cells);
    if (numbers > shape.numbers) {
      shape = {.cells = cells.size(),
               .width = rows.cells().size(),
               .numbers = numbers,
               .starts_with_text = !holds_number(cells[0])};
    }
  }
  return shape;
}

bool Cells::comment_is_row() {
  const std::size_t numbers = count_numbers(cells_);
  const bool is_as_wide = width() == shape_.width || cells_.size() == shape_.cells;
  const bool has_numbers = numbers > 0 && numbers + 1 >= shape_.numbers;
  const bool may_be_named = shape_.starts_with_text && rows_.may_start_with_name();
  if (may_be_named && is_as_wide && has_numbers) return true;
  // A row may lack its last labels, or its numbers.
  const bool may_be_row = (is_as_wide && has_numbers) || (may_be_named && (has_numbers || has_met_numbers_));
  if (!may_be_row) return false;
  if (commented_rows_ == 0) first_commented_row_ = place();
  ++commented_rows_;
  return false;
}

bool Cells::next() {
  const bool is_first_row = cells_.empty();
  std::size_t empty_row = 0;
  while (rows_.next()) {
    if (empty_row == 0 && !is_first_row) empty_row = rows_.empty_row_line();
    cells_ = without_empty_end(rows_.cells());
    if (rows_.is_comment() && !comment_is_row()) continue;
    if (rows_.has_stray_quote()) refuse(place(), "{}", tune::stray_quote_message);
    if (width() > max_row_cells)
      refuse(place(), "the row has more than the limit of {} cells", max_row_cells);
    if (!has_met_numbers_) has_met_numbers_ = count_numbers(cells_) > 0;
    if (empty_row > 0 && first_empty_row_ == 0 && count_numbers(cells_) > 0) first_empty_row_ = empty_row;
    return true;
  }
  cells_ = {};
  return false;
}

std::string Cells::place() const {
  return fmt::format("{}:{}", name_, rows_.line());
}

const tune::NumberStyle& Cells::style() const {
  if (style_) return *style_;
  tune::NumberStyle& learnt = style_.emplace(separator());
  tune::TableRows rows(text_, options_);
  while (next_uncommented(rows)) {
    for (std::size_t column = 0; column < rows.cells().size(); ++column)
      learnt.learn(column, rows.cells()[column]);
  }
  return learnt;
}

bool Cells::is_number(std::size_t column) const {
  const tune::Readings readings = tune::readings_of(cells_[column]);
  return has_only_points_ ? readings.with_point.has_value() : readings.is_number();
}

std::optional<double> Cells::number(std::size_t column) const {
  const std::string_view cell = cells_[column];
  if (has_only_points_) {
    const std::optional<double> plain = tune::parse_any_number(cell);
    if (!plain) return tune::readings_of(cell).with_point;
    const bool may_be_grouped = separator() == ',' && !shows_point_ && cell.ends_with('0');
    if (may_be_grouped && tune::readings_of(cell).is_ambiguous()) note_doubt(column, *plain);
    return plain;
  }
  const tune::Readings readings = tune::readings_of(cell);
  if (!readings.is_ambiguous()) return readings.with_point ? readings.with_point : readings.with_comma;
  const std::optional<double> settled = style().number(column, cell);
  if (!settled) refuse(place(), "column {} is '{}': {}", column + 1, cell, tune::describe_ambiguity(cell));
  note_doubt(column, *settled);
  return settled;
}

void Cells::note_doubt(std::size_t column, double number) const {
  if (!doubt_.empty() || !style().is_doubtful(column, cells_[column])) return;
  doubt_ =
      fmt::format("{}: in column {}, {}", place(), column + 1, tune::describe_doubt(cells_[column], number));
}

std::vector<std::string> Cells::notes_on_cells() const {
  std::vector<std::string> notes;
  if (first_empty_row_ > 0)
    notes.push_back(fmt::format("{}:{} has only empty cells, and is left out, as are any rows like it", name_,
                                first_empty_row_));
  if (!doubt_.empty()) notes.push_back(doubt_);
  const auto would_split = [&](char other) { return splits_single_column(text_, other, options_.comments); };
  if (separator() == '|' && (would_split(',') || would_split(' '))) {
    notes.push_back(
        name_ + " is read as one column, since its heading is one cell; if that is a title, start it with #");
  }
  return notes;
}

std::string Cells::note_on_comments() const {
  if (commented_rows_ == 0) return "";
  std::string note = first_commented_row_ + " looks like a row, but is left out as a comment";
  if (commented_rows_ == 1) return note;
  return fmt::format("{}, with {} like it", note, tune::counted(commented_rows_ - 1, "later line"));
}

}  // namespace common
