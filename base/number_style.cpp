// Reads numbers with either decimal mark, and weighs what a table's cells show of theirs.
#include "base/number_style.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"

namespace tune {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
// Beside the point or comma that is not the decimal mark. The last two are the no-break space and the
// apostrophe of Windows-1252.
constexpr std::array<std::string_view, 8> group_marks{" ",      "'",      "\u00A0", "\u202F",
                                                      "\u2009", "\u2019", "\xA0",   "\x92"};

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(decimal_digits));
  text.remove_prefix(digits.size());
  return digits;
}

std::string_view take_sign(std::string_view& text) {
  for (const std::string_view sign : {"-", "+", "\u2212"}) {
    if (!text.starts_with(sign)) continue;
    text.remove_prefix(sign.size());
    return sign;
  }
  return "";
}

// Empty if `text` starts with none.
std::string_view group_mark_at(std::string_view text, char decimal_mark) {
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  if (text.starts_with(other_mark)) return other_mark;
  for (const std::string_view mark : group_marks) {
    if (text.starts_with(mark)) return mark;
  }
  return "";
}

// Groups have three digits, except that India writes 12,34,567.
std::optional<double> grouped_number(std::string_view text, char decimal_mark) {
  std::string plain(take_sign(text));
  const std::string_view leading = take_digits(text);
  const std::string_view mark = group_mark_at(text, decimal_mark);
  if (leading.empty() || leading.size() > 3 || leading.starts_with('0') || mark.empty()) return std::nullopt;
  plain += leading;
  const bool may_be_indian = mark == "," && leading.size() < 3;
  std::string_view group;
  while (text.starts_with(mark)) {
    const bool follows_three = group.size() == 3;
    text.remove_prefix(mark.size());
    group = take_digits(text);
    const bool is_indian_pair = group.size() == 2 && may_be_indian && !follows_three;
    if (group.size() != 3 && !is_indian_pair) return std::nullopt;
    plain += group;
  }
  if (group.size() != 3) return std::nullopt;
  if (text.starts_with(decimal_mark)) {
    text.remove_prefix(1);
    plain += '.';
    plain += take_digits(text);
  }
  if (!text.empty()) return std::nullopt;
  return parse_any_number(plain);
}

// A comma at the end is a separator that was not split at.
std::optional<double> decimal_comma_number(std::string_view cell) {
  if (cell.find('.') != std::string_view::npos || cell.ends_with(',')) return std::nullopt;
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  return parse_any_number(pointed);
}

std::optional<DecimalMark> only_mark(bool point, bool comma) {
  if (point == comma) return std::nullopt;
  return point ? DecimalMark::point : DecimalMark::comma;
}

bool is_spreadsheet_separator(char separator) {
  return separator == ';' || separator == '\t';
}

}  // namespace

bool Readings::is_ambiguous() const {
  return with_point && with_comma && std::islessgreater(*with_point, *with_comma);
}

Readings readings_of(std::string_view cell) {
  if (const std::optional<double> plain = parse_any_number(cell)) {
    const std::size_t point = cell.find('.');
    if (point == std::string_view::npos) return {.with_point = plain, .with_comma = plain};
    if (point + 4 != cell.size()) return {.with_point = plain};
    return {.with_point = plain, .with_comma = grouped_number(cell, ',')};
  }
  Readings readings{.with_point = grouped_number(cell, '.'), .with_comma = decimal_comma_number(cell)};
  if (!readings.with_comma) readings.with_comma = grouped_number(cell, ',');
  return readings;
}

std::string describe_ambiguity(std::string_view cell) {
  const Readings readings = readings_of(cell);
  return fmt::format(
      "it could be {} or {}, and the rest of the table does not tell; save the numbers with a decimal point "
      "and without grouped digits, with commas between the cells",
      readings.with_point.value_or(0), readings.with_comma.value_or(0));
}

std::string describe_doubt(std::string_view cell, double number) {
  return fmt::format(
      "'{}' is read as {}, and its like in the same way, though no cell shows the decimal mark; if that is "
      "wrong, save the numbers without grouped digits",
      cell, number);
}

void NumberStyle::learn(std::size_t column, std::string_view cell) {
  if (cell.empty()) return;
  if (column >= columns_.size()) columns_.resize(column + 1);
  table_.reset();
  Evidence& evidence = columns_[column];
  const Readings readings = readings_of(cell);
  if (!readings.is_number()) {
    ++evidence.texts;
    return;
  }
  ++evidence.numbers;
  if (!readings.with_comma) evidence.point = true;
  if (!readings.with_point) evidence.comma = true;
  if (cell.find_first_of(".,") == std::string_view::npos) {
    evidence.bare_integer = true;
  } else if (!cell.ends_with('0')) {
    evidence.unround = true;
  }
}

std::optional<DecimalMark> NumberStyle::mark_in(std::size_t column) const {
  if (column >= columns_.size()) return std::nullopt;
  return only_mark(columns_[column].point, columns_[column].comma);
}

const NumberStyle::Evidence& NumberStyle::table_evidence() const {
  if (table_) return *table_;
  Evidence& table = table_.emplace(Evidence{});
  for (const Evidence& column : columns_) {
    // A column of remarks may hold a "1,2" that is no number.
    if (column.texts > 2 * column.numbers) continue;
    if (column.point) table.point = true;
    if (column.comma) table.comma = true;
    if (column.bare_integer) table.bare_integer = true;
  }
  return table;
}

std::optional<DecimalMark> NumberStyle::mark_for(std::size_t column, std::string_view cell) const {
  const Evidence own = column < columns_.size() ? columns_[column] : Evidence{};
  if (own.point || own.comma) return only_mark(own.point, own.comma);
  if (assumed_) return assumed_;
  const Evidence& table = table_evidence();
  const bool has_point = cell.find('.') != std::string_view::npos;
  // Between commas, another column's "1,2" is as likely a list, so it never makes a thousand of 1.250.
  if (separator_ == ',' && has_point && table.comma) {
    if (table.point) return DecimalMark::point;
    return std::nullopt;
  }
  if (table.point || table.comma) return only_mark(table.point, table.comma);
  // Spreadsheets that group digits write semicolons or tabs, and there 950 may well stand beside 1.250.
  // A column of nothing but round figures such as 15.000 is as suspect beside another of whole numbers.
  const bool may_be_grouped = own.bare_integer || (table.bare_integer && !own.unround);
  if (may_be_grouped && is_spreadsheet_separator(separator_)) return std::nullopt;
  if (has_point) return DecimalMark::point;
  if (separator_ == ';') return DecimalMark::comma;
  return std::nullopt;
}

bool NumberStyle::is_doubtful(std::size_t column, std::string_view cell) const {
  if (assumed_ || column >= columns_.size()) return false;
  const Evidence& own = columns_[column];
  const Evidence& table = table_evidence();
  if (own.point || own.comma || table.point || table.comma) return false;
  if (!readings_of(cell).is_ambiguous() || !mark_for(column, cell)) return false;
  if (is_spreadsheet_separator(separator_)) return true;
  // A program that writes 950 for a real writes 1.25 and not 1.250.
  return own.bare_integer && (separator_ == '|' || cell.ends_with('0'));
}

std::optional<double> NumberStyle::number(std::size_t column, std::string_view cell) const {
  const Readings readings = readings_of(cell);
  if (!readings.is_ambiguous()) return readings.with_point ? readings.with_point : readings.with_comma;
  const std::optional<DecimalMark> mark = mark_for(column, cell);
  if (!mark) return std::nullopt;
  return mark == DecimalMark::point ? readings.with_point : readings.with_comma;
}

}  // namespace tune
