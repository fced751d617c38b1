// Walks a table's records, and counts their lines.
#include "base/table_rows.hpp"

#include <algorithm>

#include "base/number_style.hpp"
#include "base/spreadsheet.hpp"

namespace tune {
namespace {

// LF, CR and CRLF count as one each.
std::size_t line_endings_in(std::string_view text) {
  std::size_t count = 0;
  char previous = '\0';
  for (const char c : text) {
    if (c == '\r' || (c == '\n' && previous != '\r')) ++count;
    previous = c;
  }
  return count;
}

// Without its ending, which is taken off `text` too.
std::string_view take_text_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// "#NOTE! in metres" is a comment. A spreadsheet shows "####" for a number that is too wide for its column.
bool starts_with_error_cell(std::span<const std::string_view> cells) {
  if (cells.empty()) return false;
  const auto others = cells.subspan(1);
  const bool has_values = std::ranges::any_of(others, [](std::string_view cell) {
    return readings_of(cell).is_number() || is_spreadsheet_error(cell);
  });
  const bool is_overflow = cells[0].size() > 1 && cells[0].find_first_not_of('#') == std::string_view::npos;
  if (is_overflow) return has_values;
  return is_spreadsheet_error(cells[0]) &&
         (has_values || std::ranges::all_of(others, &std::string_view::empty));
}

}  // namespace

TableRows::TableRows(std::string_view text, const Options& options)
    : unread_(text), comments_(options.comments), splitter_(options.separator, options.max_cells + 1) {
  if (!declared_separator(text)) return;
  take_text_line(unread_);
  ++next_line_;
}

bool TableRows::take_comment() {
  const std::size_t start = unread_.find_first_not_of(separator() == '\t' ? " " : " \t");
  if (start == std::string_view::npos || comments_.find(unread_[start]) == std::string_view::npos)
    return false;
  std::string_view rest = unread_.substr(start);
  const std::string_view line = take_text_line(rest);
  std::string_view to_split = line;
  cells_ = splitter_.take_record(to_split);
  if (starts_with_error_cell(cells_)) return false;
  if (separator() == ' ') {
    to_split = line.substr(std::min(line.find_first_not_of(comments_), line.size()));
    cells_ = splitter_.take_record(to_split);
  }
  unread_ = rest;
  ++next_line_;
  return true;
}

bool TableRows::next() {
  empty_row_line_ = 0;
  while (!unread_.empty()) {
    line_ = next_line_;
    starts_with_quote_ = unread_.starts_with('"');
    is_comment_ = take_comment();
    if (!is_comment_) {
      const std::string_view before = unread_;
      cells_ = splitter_.take_record(unread_);
      next_line_ += line_endings_in(before.substr(0, before.size() - unread_.size()));
    }
    if (splitter_.is_full() || !std::ranges::all_of(cells_, &std::string_view::empty)) return true;
    const bool has_cells = !is_comment_ && (cells_.size() > 1 || starts_with_quote_);
    if (has_cells && empty_row_line_ == 0) empty_row_line_ = line_;
  }
  cells_ = {};
  return false;
}

bool TableRows::may_start_with_name() const {
  if (!is_comment_ || separator() == ' ' || cells_.size() < 2) return false;
  return !cells_[0].substr(1).starts_with(' ');
}

}  // namespace tune
