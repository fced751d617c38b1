// Reads a CSV table: a column for each parameter, and time_ms, which is empty for a failure.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/formats/tables/table.hpp"

namespace tune {
namespace {

using Cells = std::vector<std::string>;
constexpr std::size_t max_columns = 1000;
constexpr std::size_t max_title_lines = 20;

class RowReader {
 public:
  RowReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] char separator() const { return separator_; }

  // Skips comments and rows without contents; false at the end.
  bool next(Cells& cells) {
    while (!text_.empty()) {
      line_ = next_line_;
      const bool comment = text_.starts_with('#');
      read_row(cells, !comment);
      if (!comment && !std::ranges::all_of(cells, &std::string::empty)) return true;
    }
    return false;
  }

 private:
  char take() {
    char c = text_.front();
    text_.remove_prefix(text_.starts_with("\r\n") ? 2 : 1);
    if (c == '\r') c = '\n';
    if (c == '\n') ++next_line_;
    return c;
  }

  void read_row(Cells& cells, bool with_quotes) {
    cells.assign(1, "");
    for (bool quoted = false; !text_.empty();) {
      const char c = take();
      if (c == '"' && quoted && text_.starts_with('"')) {
        cells.back() += take();
      } else if (c == '"' && with_quotes && (quoted || trim(cells.back()).empty())) {
        quoted = !quoted;
      } else if (quoted || (c != '\n' && (c != separator_ || cells.size() > max_columns))) {
        cells.back() += c;
      } else if (c == '\n') {
        break;
      } else {
        cells.emplace_back();
      }
    }
    for (std::string& cell : cells) cell = trim_cell(cell);
  }

  // Spreadsheets also leave no-break spaces.
  static std::string trim_cell(std::string cell) {
    for (std::size_t at = 0; (at = cell.find("\xC2\xA0", at)) != std::string::npos; at += 2)
      cell.replace(at, 2, "  ");
    return std::string(trim(cell));
  }

  std::string_view text_;
  char separator_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

bool is_time_column(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::isalnum(c) == 0; });
  return lower_case(name) == "timems";
}

// Whichever separator makes time_ms a column of its own in one of the first lines.
RowReader find_header(std::string_view text, const std::string& name, Cells& header) {
  for (const char separator : {',', ';', '\t', '|'}) {
    RowReader rows(text, separator);
    for (std::size_t i = 0; i < max_title_lines && rows.next(header); ++i) {
      if (header.size() > 1 && std::ranges::any_of(header, is_time_column)) return rows;
    }
  }
  throw InputError(
      "{} is no recorded space: not a run file, a Kernel Tuner cache or T4, and not CSV with a header "
      "that names the parameters and time_ms",
      name);
}

// Where commas do not separate cells they are decimal commas; elsewhere "1,234" is ambiguous, and no number.
std::optional<double> number_in(std::string cell, char separator) {
  if (separator != ',' && cell.find('.') == std::string::npos) std::ranges::replace(cell, ',', '.');
  return parse_number(cell);
}

Value value_in(const std::string& cell, char separator) {
  if (const std::string word = lower_case(cell); word == "true" || word == "false") return word == "true";
  const auto number = number_in(cell, separator);
  if (!number) return cell;
  return *number == std::floor(*number) && std::abs(*number) < 0x1p53
             ? Value(static_cast<std::int64_t>(*number))
             : Value(*number);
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
  return table_row(std::move(parameters), time_in(cells[time_column], separator));
}

}  // namespace

Table parse_csv_table(std::string_view text, const std::string& name) {
  Cells header;
  RowReader rows = find_header(text, name, header);
  Table table;
  try {
    if (header.size() > max_columns) throw InputError("there are more than {} columns", max_columns);
    while (header.back().empty()) header.pop_back();
    for (const std::string& column : header) {
      if (!column.empty() && std::ranges::count(header, column) > 1)
        throw InputError("the column {} appears twice", shorten(column, 40));
    }
    const auto time_column =
        static_cast<std::size_t>(std::ranges::find_if(header, is_time_column) - header.begin());
    for (Cells cells; rows.next(cells);) {
      if (cells != header) table.push_back(parse_row(header, time_column, cells, rows.separator()));
    }
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", name, rows.line(), error.what());
  }
  return table;
}

}  // namespace tune
