// Tells a table's form, and reads those that are arrays or sparse.
#include "plugins/som/files/table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/table_formats.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/common/npy.hpp"

namespace som {
namespace {

using common::refuse;

constexpr std::uint64_t max_table_bytes = 64ULL << 30;
// A sparse table is trained as a dense one, which a short file must not make enormous.
constexpr std::size_t max_values_per_byte = 2000;

Table parse_array(const common::File& file) {
  const common::Array array = common::parse_npy(file.bytes, file.name);
  if (array.shape.empty() || array.shape.size() > 3 || array.data.empty())
    refuse(file.name, "its shape must be (samples, features), and neither may be 0");
  Table table{.columns = 1, .values = common::numbers_of<float>(array)};
  if (array.shape.size() > 1) table.columns = array.shape.back();
  if (array.shape.size() == 3) table.map_rows = array.shape.front();
  const auto bad =
      std::ranges::find_if_not(table.values, [](float value) { return std::abs(value) <= max_table_number; });
  if (bad != table.values.end()) {
    const std::size_t at = bad - table.values.begin();
    refuse(file.name, "row {}, column {} is {}; numbers must be finite and within {:g}",
           at / table.columns + 1, at % table.columns + 1, *bad, max_table_number);
  }
  return table;
}

bool is_pair(std::string_view word) {
  const std::size_t colon = word.find(':');
  return colon != 0 && colon != std::string_view::npos && word.find_first_not_of("0123456789") == colon &&
         tune::parse_any_number(word.substr(colon + 1));
}

// A row of zeros has no pair, so a few rows are looked at. A dense table's time of day is followed by
// numbers.
bool is_sparse(const common::File& file) {
  common::Lines lines(file);
  for (int row = 0; row < 100; ++row) {
    if (!lines.next()) break;
    const std::vector<std::string> words =
        tune::split_list(lines.rest().substr(0, lines.rest().find('#')), " \t");
    if (words.size() > 1 || is_pair(words.front())) return is_pair(words.back());
  }
  return false;
}

void drop_columns(Table& table, const std::vector<bool>& skipped) {
  if (std::ranges::count(skipped, true) == 0) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    if (!skipped[i % table.columns]) table.values[kept++] = table.values[i];
  }
  table.values.resize(kept);
  table.columns = std::ranges::count(skipped, false);
}

struct SparseEntry {
  std::size_t row;
  std::size_t index;
  float value;
};

void read_sparse_row(common::Lines& lines, std::size_t row, std::vector<SparseEntry>& entries) {
  const std::size_t start = entries.size();
  bool is_first = true;
  while (!lines.rest().empty() && !lines.rest().starts_with('#')) {
    const std::string_view word = lines.word("entry");
    const std::size_t colon = word.find(':');
    const bool is_class_label = is_first && colon == std::string_view::npos;
    is_first = false;
    if (is_class_label || word.starts_with("qid:")) continue;
    if (!is_pair(word)) refuse(lines.place(), "'{}' is not index:value", word.substr(0, 40));
    const double index = tune::parse_any_number(word.substr(0, colon)).value_or(HUGE_VAL);
    const double value = *tune::parse_any_number(word.substr(colon + 1));
    if (index > max_table_columns || !(std::abs(value) <= max_table_number)) {
      refuse(lines.place(), "'{}' is past the limits of {} for an index and {:g} for a value",
             word.substr(0, 40), max_table_columns, max_table_number);
    }
    entries.push_back(
        {.row = row, .index = static_cast<std::size_t>(index), .value = static_cast<float>(value)});
  }
  const std::span<SparseEntry> added = std::span(entries).subspan(start);
  std::ranges::sort(added, {}, &SparseEntry::index);
  const auto repeated = std::ranges::adjacent_find(added, {}, &SparseEntry::index);
  if (repeated != added.end()) refuse(lines.place(), "the index {} has two values", repeated->index);
}

// By its name, by its number from 1, or by its number from the end, -1. It is `columns` if there is none.
std::size_t column_named(const std::string& item, const std::vector<std::string>& names,
                         std::size_t columns) {
  const auto named = std::ranges::find(names, item);
  if (named != names.end()) return named - names.begin();
  const double number = tune::parse_number(item).value_or(0);
  const auto count = static_cast<double>(columns);
  if (number == 0 || std::abs(number) > count || number != std::floor(number)) return columns;
  return static_cast<std::size_t>(number > 0 ? number - 1 : count + number);
}

}  // namespace

Table parse_sparse(const common::File& file) {
  std::vector<SparseEntry> entries;
  std::size_t rows = 0;
  common::Lines lines(file);
  while (lines.next()) {
    read_sparse_row(lines, rows, entries);
    ++rows;
  }
  if (entries.empty()) refuse(file.name, "it has no index:value pair");
  const auto [lowest, highest] = std::ranges::minmax(entries, {}, &SparseEntry::index);
  const std::size_t base = std::min<std::size_t>(lowest.index, 1);
  Table table{.columns = highest.index + 1 - base};
  const std::size_t limit = std::min(max_table_values, (1 << 24) + max_values_per_byte * file.bytes.size());
  if (rows * table.columns > limit) {
    refuse(file.name,
           "it is trained as a dense table of {}x{}, which is past the limit of {} numbers for its size",
           rows, table.columns, limit);
  }
  table.values.resize(rows * table.columns);
  for (const SparseEntry& entry : entries)
    table.values[entry.row * table.columns + entry.index - base] = entry.value;
  return table;
}

std::vector<bool> skipped_columns(const std::string& file_name, const std::string& skip_columns,
                                  const std::vector<std::string>& names, std::size_t columns) {
  std::vector<bool> skipped(columns);
  for (const std::string& item : tune::split_list(skip_columns, ",;")) {
    const std::size_t column = column_named(item, names, columns);
    if (column >= columns)
      refuse(file_name, "skip_columns names '{}', which is none of its {} columns", item, columns);
    skipped[column] = true;
  }
  return skipped;
}

Table parse_table(const common::File& file, const std::string& skip_columns) {
  Table table;
  const bool is_array = common::is_npy(file.bytes);
  if (!is_array) tune::require_text_table(file.bytes, file.name);
  if (is_array || is_sparse(file)) {
    table = is_array ? parse_array(file) : parse_sparse(file);
    drop_columns(table, skipped_columns(file.name, skip_columns, {}, table.columns));
  } else {
    table = parse_dense(file, skip_columns);
  }
  if (table.values.empty()) refuse(file.name, "no column of numbers is left");
  if (table.columns > max_table_columns)
    refuse(file.name, "it has {} columns, and the limit is {}", table.columns, max_table_columns);
  const auto tiny = [](float value) { return std::abs(value) < 1 / max_table_number; };
  if (std::ranges::all_of(table.values, tiny) && std::ranges::any_of(table.values, std::identity()))
    refuse(file.name, "all its numbers are under {:g}, too small to square; scale them",
           1 / max_table_number);
  return table;
}

Table read_table(const std::filesystem::path& path, const std::string& skip_columns) {
  return parse_table(common::load_file(path, max_table_bytes), skip_columns);
}

}  // namespace som
