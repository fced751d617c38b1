// Reads the rows of a table of text, and tells comments from rows that only look like them.
#pragma once

#include "base/csv.hpp"

namespace tune {

class TableRows {
 public:
  struct Options {
    char separator = ',';
    std::string_view comments = "#";  // A line that starts with one of these is a comment.
    std::size_t max_cells = 0;        // A longer row is cut one cell after this.
  };

  // The text is UTF-8, and must outlive the reader. A `sep=` line is skipped.
  TableRows(std::string_view text, const Options& options);

  // Moves to the next row or comment that has a cell which is not empty; false at the end.
  bool next();

  // Trimmed and unquoted. They last until the next move.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  // A comment is one line, and is split as a row is; under the separator ' ' it loses its mark. A line that
  // starts with a spreadsheet's error cell is a row.
  [[nodiscard]] bool is_comment() const { return is_comment_; }
  // Whether it is a comment whose mark could be part of a name, as in "#ff0000".
  [[nodiscard]] bool may_start_with_name() const;
  // Whether a quote that was not closed has taken the following lines into a cell.
  [[nodiscard]] bool has_stray_quote() const { return splitter_.has_stray_quote(); }
  [[nodiscard]] bool starts_with_quote() const { return starts_with_quote_; }
  // The line of the first row of empty cells that the last move passed, or 0. A blank line is no such row.
  [[nodiscard]] std::size_t empty_row_line() const { return empty_row_line_; }
  // Where it starts, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::string_view unread() const { return unread_; }
  [[nodiscard]] char separator() const { return splitter_.separator(); }

 private:
  bool take_comment();

  std::string_view unread_;
  std::string_view comments_;
  CsvSplitter splitter_;
  std::span<const std::string_view> cells_;
  bool is_comment_ = false;
  bool starts_with_quote_ = false;
  std::size_t empty_row_line_ = 0;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

inline constexpr std::string_view stray_quote_message =
    "a quote opens a cell here and is not closed, which would swallow the next rows; close it or remove it";

}  // namespace tune
