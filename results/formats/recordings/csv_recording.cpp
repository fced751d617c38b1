// Reads a CSV table: a column for each parameter, and time_ms, which is empty for a failure.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/csv.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/formats/recordings/recording.hpp"

namespace tune {
namespace {

using Cells = std::vector<std::string>;
constexpr std::size_t max_columns = 1000;
constexpr std::size_t max_title_lines = 20;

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

// Spreadsheets also leave no-break spaces, and their own line endings within quotes.
std::string cleaned(std::string_view cell) {
  if (cell.find('\xC2') == std::string_view::npos && cell.find('\r') == std::string_view::npos)
    return std::string(cell);
  std::string text = replace_all(std::string(cell), "\u00A0", "  ");
  text = replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return std::string(trim(text));
}

class RowReader {
 public:
  RowReader(std::string_view text, char separator)
      : text_(text), unread_(text), splitter_(separator, max_columns + 1) {}

  // Where the last row starts.
  [[nodiscard]] std::size_t line() const { return 1 + line_endings_in(text_.substr(0, row_offset_)); }
  [[nodiscard]] char separator() const { return splitter_.separator(); }

  // Skips comments and rows without contents; false at the end. A row past the limit is cut one cell after
  // it.
  bool next(Cells& cells) {
    while (!unread_.empty()) {
      if (unread_.starts_with('#')) {
        unread_.remove_prefix(std::min(unread_.find_first_of("\r\n"), unread_.size()));
        continue;
      }
      row_offset_ = text_.size() - unread_.size();
      cells.clear();
      for (const std::string_view cell : splitter_.take_record(unread_)) cells.push_back(cleaned(cell));
      if (cells.size() > max_columns || !std::ranges::all_of(cells, &std::string::empty)) return true;
    }
    return false;
  }

 private:
  std::string_view text_;
  std::string_view unread_;
  CsvSplitter splitter_;
  std::size_t row_offset_ = 0;
};

void require_column_limit(const Cells& cells) {
  if (cells.size() > max_columns) throw InputError("there are more than {} columns", max_columns);
}

bool is_time_column(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return lower_case(name) == "timems";
}

// Reads up to the first line in which time_ms is a column of its own. Empty if none of the first lines is
// such.
Cells read_header(RowReader& rows) {
  Cells cells;
  for (std::size_t i = 0; i < max_title_lines; ++i) {
    if (!rows.next(cells)) break;
    if (cells.size() > 1 && std::ranges::any_of(cells, is_time_column)) return cells;
  }
  return {};
}

// Where commas do not separate cells they are decimal commas; elsewhere "1,234" is ambiguous, and no number.
std::optional<double> number_in(std::string cell, char separator) {
  if (separator != ',' && cell.find('.') == std::string::npos) std::ranges::replace(cell, ',', '.');
  return parse_number(cell);
}

Value value_in(const std::string& cell, char separator) {
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true";
  const auto number = number_in(cell, separator);
  if (!number) return cell;
  const bool is_whole = *number == std::floor(*number) && std::abs(*number) < 0x1p53;
  if (is_whole) return static_cast<std::int64_t>(*number);
  return *number;
}

std::optional<double> time_in(const std::string& cell, char separator) {
  static const std::set<std::string, std::less<>> failures{"",    "-",   "na",   "n/a",  "#n/a",
                                                           "nan", "inf", "null", "none", "failed"};
  if (failures.contains(lower_case(cell)) || cell.ends_with("Config")) return std::nullopt;
  const auto time_ms = number_in(cell, separator);
  if (!(time_ms > 0))
    throw InputError("time_ms must be a positive number such as 1.5, or empty, not '{}'", shorten(cell, 40));
  return time_ms;
}

Trial parse_row(const Cells& header, std::size_t time_column, Cells& cells, char separator) {
  require_column_limit(cells);
  while (cells.size() > header.size() && cells.back().empty()) cells.pop_back();
  // A failure's empty last cell is easily lost.
  if (cells.size() + 1 == header.size() && time_column == cells.size()) cells.emplace_back();
  if (cells.size() != header.size())
    throw InputError("the row has {} cells, but the header has {}", cells.size(), header.size());
  Values parameters;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    // A column without a name is a data frame's index.
    if (i != time_column && !header[i].empty() && !cells[i].empty())
      parameters[header[i]] = value_in(cells[i], separator);
  }
  return recorded_trial(std::move(parameters), time_in(cells[time_column], separator));
}

RecordedTrials read_rows(Cells header, RowReader& rows) {
  require_column_limit(header);
  while (header.back().empty()) header.pop_back();
  for (const std::string& column : header) {
    if (!column.empty() && std::ranges::count(header, column) > 1)
      throw InputError("the column {} appears twice", shorten(column, 40));
  }
  const auto time_column =
      static_cast<std::size_t>(std::ranges::find_if(header, is_time_column) - header.begin());
  RecordedTrials trials;
  Cells cells;
  while (rows.next(cells)) {
    // Files that were joined repeat their header.
    if (cells != header) trials.push_back(parse_row(header, time_column, cells, rows.separator()));
  }
  return trials;
}

}  // namespace

RecordedTrials parse_csv_trials(std::string_view text, const std::string& name) {
  for (const char separator : {',', ';', '\t', '|'}) {
    RowReader rows(text, separator);
    Cells header = read_header(rows);
    if (header.empty()) continue;
    try {
      return read_rows(std::move(header), rows);
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", name, rows.line(), error.what());
    }
  }
  throw InputError(
      "{} is no recorded space: not a run file, a Kernel Tuner cache or T4, and not CSV with a header "
      "that names the parameters and time_ms",
      name);
}

}  // namespace tune
