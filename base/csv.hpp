// Splits and writes the records of CSV and its relatives, with the quotes of RFC 4180.
#pragma once

#include <cstdint>
#include <forward_list>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tune {

// A quote counts only at the start of a cell. Within quotes, separators and line breaks are text, and "" is
// one quote.
class CsvSplitter {
 public:
  // The separator ' ' stands for any run of spaces and tabs; a cell that starts with '#' then begins a
  // comment, unless it is a spreadsheet's error. Cells past `max_cells` are dropped, so that a line of
  // separators cannot use up the memory.
  explicit CsvSplitter(char separator, std::size_t max_cells = SIZE_MAX);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;

  // Takes one record and its line ending off the front of `text`. The cells are trimmed and unquoted. They
  // last as long as the text does, and until the next call.
  std::span<const std::string_view> take_record(std::string_view& text);

  [[nodiscard]] char separator() const { return separator_; }
  // Of the last record: whether it has `max_cells` cells.
  [[nodiscard]] bool is_full() const { return cells_.size() == max_cells_; }
  // Of the last record: whether a cell spans lines and does not end with the quote that closes it.
  [[nodiscard]] bool has_stray_quote() const { return has_stray_quote_; }

 private:
  void add_cell(std::string_view cell);
  std::string_view unquoted(std::string_view cell);

  char separator_;
  std::size_t max_cells_;
  // Returns the end of the record. The grammar is built once, since that costs as much as parsing a short
  // line.
  std::function<const char*(const char* begin, const char* end)> parse_record_;
  bool in_comment_ = false;
  bool has_stray_quote_ = false;
  std::vector<std::string_view> cells_;
  std::forward_list<std::string> unescaped_;  // The cells that are not part of the text.
};

// One line, with commas between the cells and a line feed at its end.
std::string csv_record(const std::vector<std::string>& cells);

}  // namespace tune
