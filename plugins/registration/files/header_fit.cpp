// Tells the names of columns from the prose round them, by the words and by the numbers below.
#include "plugins/registration/files/header_fit.hpp"

#include <algorithm>
#include <cmath>

#include "base/number_style.hpp"
#include "base/text.hpp"
#include "plugins/common/input.hpp"

namespace registration {
namespace {

using common::refuse;

// Fewer rows may be whole numbers by chance.
constexpr std::size_t min_index_rows = 5;

// The finite ones.
std::vector<double> numbers_in(TableRows points, std::size_t column) {
  std::vector<double> numbers;
  for (const TableRow& row : points) {
    if (column >= row.cells.size()) continue;
    const tune::Readings readings = tune::readings_of(row.cells[column]);
    const double number = readings.with_point.value_or(readings.with_comma.value_or(NAN));
    if (std::isfinite(number)) numbers.push_back(number);
  }
  return numbers;
}

bool holds_fractions(TableRows points, std::size_t column) {
  return std::ranges::any_of(numbers_in(points, column), [](double n) { return n != std::floor(n); });
}

bool holds_three_fractions(TableRows points, std::size_t first) {
  return holds_fractions(points, first) && holds_fractions(points, first + 1) &&
         holds_fractions(points, first + 2);
}

// As normals and colours are.
bool holds_three_up_to_one(TableRows points, std::size_t first) {
  return std::ranges::all_of(std::array{first, first + 1, first + 2}, [&](std::size_t column) {
    const std::vector<double> numbers = numbers_in(points, column);
    return !numbers.empty() && std::ranges::all_of(numbers, [](double n) { return std::abs(n) <= 1; });
  });
}

// Up to three, from `first` on.
std::size_t count_whole_columns(TableRows points, std::size_t first) {
  std::size_t count = 0;
  while (count < 3 && !holds_fractions(points, first + count)) ++count;
  return count;
}

// "Point ID" is one name if no index stands under its second word.
void join_index_words(Names& names, TableRows points) {
  if (names.size() < 2 || !names_an_index(names[0]) || !names_an_index(names[1])) return;
  if (holds_fractions(points, 0) || !holds_fractions(points, 1) || names[1].size() == 1) return;
  names.erase(names.begin());
}

// How many of the words before the first axis, at `lowest`, name no column.
std::size_t count_prose(const TableHeader& header, std::size_t lowest, TableRows points) {
  const std::size_t width = width_of(points);
  const bool is_as_wide = header.names.size() == width;
  if (header.has_separators && (is_as_wide || !header.is_comment)) return 0;
  if (is_as_wide && count_whole_columns(points, 0) == lowest && holds_three_fractions(points, lowest))
    return 0;
  std::size_t prose = 0;
  for (std::size_t word = 0; word < lowest; ++word) {
    if (is_prose(header.names[word])) prose = word + 1;
  }
  if (!header.is_comment) return prose;

  const bool is_sentence = prose > 0;
  const std::size_t first_name = prose;
  for (std::size_t word = first_name; word < lowest; ++word) {
    const std::string& name = header.names[word];
    const bool is_false_index =
        names_an_index(name) && name.size() > 1 && holds_fractions(points, word - prose);
    if (names_a_column(name) && !is_false_index) continue;
    if (is_as_wide && !is_sentence)
      refuse(
          header.place,
          "'{}' may name a column or be part of a sentence; put commas between the names, or remove the word",
          tune::shorten(name, 40));
    prose = word + 1;
  }
  return prose;
}

}  // namespace

std::size_t width_of(TableRows points) {
  std::size_t width = 0;
  for (const TableRow& row : points) width = std::max(width, row.cells.size());
  return width;
}

bool has_labels(TableRows points) {
  return std::ranges::none_of(points, [](const TableRow& row) { return row.is_number(0); });
}

bool lacks_index_name(const TableHeader& header, TableRows points) {
  if (header.names.empty() || header.names.size() + 1 != width_of(points)) return false;
  if (header.has_blank_name) return true;
  const std::string& first = header.names.front();
  if (first.size() > 1 && names_an_index(first) && holds_fractions(points, 1)) return false;
  return has_labels(points) || starts_with_index(points);
}

std::optional<HeaderFit> fit_header(TableHeader header, TableRows points) {
  Names& names = header.names;
  if (!header.has_separators) join_index_words(names, points);
  const std::optional<Axes> axes = find_axes(names, header.place);
  if (!axes) return std::nullopt;
  HeaderFit fit{.axes = *axes};
  std::array<std::size_t, 3>& columns = fit.axes.columns;
  auto [lowest, highest] = std::ranges::minmax(columns);
  // As in "x is east, y is north" and "x 1.5 y 2.5 z 0".
  const auto between = std::span(names).subspan(lowest, highest - lowest);
  const std::size_t width = width_of(points);
  const bool may_be_sentence = !header.has_separators && (header.is_comment || names.size() != width);
  if (may_be_sentence && std::ranges::any_of(between, is_prose)) return std::nullopt;

  const std::size_t prose = count_prose(header, lowest, points);
  names.erase(names.begin(), names.begin() + static_cast<std::ptrdiff_t>(prose));
  for (std::size_t& column : columns) column -= prose;
  lowest -= prose;
  highest -= prose;

  if (lacks_index_name(header, points)) {
    fit.unnamed = 1;
    for (std::size_t& column : columns) ++column;
  } else if (names.size() > width && width >= 3 && highest > 2 &&
             (!header.has_separators || (header.is_comment && highest >= width))) {
    if (width > 3 || highest != lowest + 2)
      refuse(header.place, "the header has {} words for {} columns; write one word for each, or use commas",
             names.size(), width);
    for (std::size_t& column : columns) column -= lowest;
  }
  const bool has_prose = may_be_sentence && std::ranges::any_of(names, is_prose);
  fit.is_complete = names.size() + fit.unnamed == width && !has_prose;
  return fit;
}

void require_no_index(TableRows points, std::size_t first) {
  const std::size_t whole = count_whole_columns(points, first);
  if (points.size() < min_index_rows || whole == 0 || !holds_three_fractions(points, first + whole)) return;
  // The points of a grid, with their normals or colours.
  const bool may_be_grid = whole > 1 || !starts_with_index(points);
  if (may_be_grid && holds_three_up_to_one(points, first + 3)) return;
  refuse(
      points.front().place,
      "column {} holds whole numbers and three columns of fractions follow, so it may be x or an index; add "
      "a header that names every column, such as 'id x y z'",
      first + 1);
}

}  // namespace registration
