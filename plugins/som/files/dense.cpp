// Reads dense tables: plain text, CSV, and the ESOM tools' .lrn and .wts.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/common/cells.hpp"
#include "plugins/som/files/table.hpp"

namespace som {
namespace {

using common::Cells;
using common::refuse;

constexpr std::size_t max_heading_lines = 10;

// The lines that start with '%'. A .lrn file has its rows, columns, column types and names; a .wts file has
// its map's rows and columns, and its features.
struct EsomHeader {
  std::optional<double> rows;
  std::size_t map_rows = 0;
  std::vector<std::string> types;
  std::vector<std::string> names;
};

// A count of rows or columns, or 0 if that word is missing or is none.
double size_in(const std::vector<std::string>& words, std::size_t index) {
  if (index >= words.size()) return 0;
  const double size = tune::parse_any_number(words[index]).value_or(0);
  return size >= 1 && size <= INT32_MAX ? size : 0;
}

EsomHeader read_esom_header(const common::File& file) {
  std::array<std::vector<std::string>, 4> given;
  common::Lines lines(file);
  for (std::vector<std::string>& words : given) {
    if (!lines.next() || !lines.rest().starts_with('%')) break;
    words = tune::split_list(lines.rest().substr(1), " \t");
  }
  const double rows = size_in(given[0], 0);
  const double map_columns = size_in(given[0], 1);
  const double columns = size_in(given[1], 0);
  // Anything else is comments.
  if (rows == 0 || columns == 0) return {};
  if (map_columns > 0) return {.rows = rows * map_columns, .map_rows = static_cast<std::size_t>(rows)};
  return {.rows = rows, .types = given[2], .names = given[3]};
}

// What looks like a number gone wrong or missing is an error, never a name.
bool is_label(const Cells& cells, std::size_t column) {
  const std::string cell = tune::lower_case(cells.all()[column]);
  const std::array missing{"", "na", "n/a", "#n/a", "null", "none", "?", "-", "."};
  return !cells.number(column) && std::ranges::count(missing, cell) == 0;
}

std::size_t numbers_in(const Cells& cells) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < cells.all().size(); ++column) {
    if (cells.number(column)) ++count;
  }
  return count;
}

struct LineKind {
  std::size_t cells = 0;
  std::size_t numbers = 0;
  bool labelled = false;
};

LineKind kind_of(const Cells& cells) {
  const std::span<const std::string_view> all = cells.all();
  // pandas leaves the name of its index empty, and numbers the columns that have no names.
  if (all.size() > 1 && all[0].empty() && all[1] == "0" && all.back() == std::to_string(all.size() - 2))
    return {.cells = all.size(), .labelled = true};
  LineKind kind{.cells = all.size(), .numbers = numbers_in(cells)};
  for (std::size_t column = 0; column < all.size(); ++column) {
    if (is_label(cells, column)) kind.labelled = true;
  }
  return kind;
}

// Titles and column names: the first lines that have labels and fewer numbers than a later line. So that a
// mistyped row is not taken for one, they must have half as many or another width.
std::size_t count_heading_lines(const common::File& file) {
  std::vector<LineKind> lines;
  Cells cells(file);
  while (lines.size() < 2 * max_heading_lines) {
    if (!cells.next()) break;
    lines.push_back(kind_of(cells));
  }
  if (lines.empty()) return 0;
  const LineKind row = std::ranges::max(lines, {}, &LineKind::numbers);
  const auto is_heading = [&](const LineKind& line) {
    return line.labelled &&
           (2 * line.numbers <= row.numbers || (line.numbers < row.numbers && line.cells != row.cells));
  };
  return std::min<std::size_t>(max_heading_lines,
                               std::ranges::find_if_not(lines, is_heading) - lines.begin());
}

class DenseReader {
 public:
  explicit DenseReader(const common::File& file)
      : file_(file), header_(read_esom_header(file)), cells_(file) {}

  Table read(const std::string& skip_columns) {
    if (!header_.rows) read_headings();
    if (!cells_.next()) refuse(file_.name, "it has no row of numbers");
    choose_columns(skip_columns);
    std::size_t rows = 0;
    do {
      if (is_total()) {
        table_.notes.push_back(cells_.place() + " is left out as a row of totals");
        continue;
      }
      read_row();
      ++rows;
    } while (cells_.next());
    if (header_.rows && *header_.rows != static_cast<double>(rows))
      refuse(cells_.place(), "the file ends after {} rows, but its header announces {}", rows, *header_.rows);
    table_.map_rows = header_.map_rows;
    return std::move(table_);
  }

 private:
  enum class Role : std::uint8_t { feature, label, skipped };

  // The last of them names the columns.
  void read_headings() {
    const std::size_t count = count_heading_lines(file_);
    for (std::size_t line = 0; line < count; ++line) {
      cells_.next();
      header_.names.assign(cells_.all().begin(), cells_.all().end());
      if (numbers_in(cells_) > 0) table_.notes.push_back(cells_.place() + " is taken for a heading");
    }
  }

  [[nodiscard]] std::string column_name(std::size_t column) const {
    const bool named = header_.names.size() == roles_.size() && !header_.names[column].empty();
    if (!named) return fmt::format("column {}", column + 1);
    return fmt::format("column {} ({})", column + 1, header_.names[column].substr(0, 40));
  }

  void choose_columns(const std::string& skip_columns) {
    const std::size_t width = header_.types.empty() ? cells_.all().size() : header_.types.size();
    const std::vector<bool> skipped = skipped_columns(file_.name, skip_columns, header_.names, width);
    const bool indexed = width > 1 && header_.names.size() == width && header_.names.front().empty();
    roles_.assign(width, Role::feature);
    require_width();
    for (std::size_t column = 0; column < width; ++column) {
      if (skipped[column] || (!header_.types.empty() && header_.types[column] != "1")) {
        roles_[column] = Role::skipped;
      } else if (indexed && column == 0) {
        roles_[column] = Role::skipped;
        if (!cells_.all()[0].empty())
          table_.notes.push_back(file_.name + ": column 1 has no name, and is left out as an index");
      } else if (header_.types.empty() && is_label(cells_, column)) {
        roles_[column] = Role::label;
        table_.notes.push_back(fmt::format("{}: {} holds text such as '{}', and is left out", file_.name,
                                           column_name(column), cells_.all()[column].substr(0, 40)));
      }
    }
    first_row_ = cells_.place();
    table_.columns = std::ranges::count(roles_, Role::feature);
  }

  // A row may end before labels that it does not have.
  void require_width() const {
    const std::size_t width = cells_.all().size();
    if (width > roles_.size() || std::ranges::count(std::span(roles_).subspan(width), Role::feature) > 0)
      refuse(cells_.place(), "the row has {} columns, and the table {}", width, roles_.size());
  }

  // As a spreadsheet puts it under a table.
  [[nodiscard]] bool is_total() const {
    return !cells_.number(0) && cells_.is_last() &&
           std::ranges::count(std::array{"total", "totals", "sum", "grand total", "average", "mean"},
                              tune::lower_case(cells_.all()[0])) > 0;
  }

  void read_row() {
    require_width();
    for (std::size_t column = 0; column < cells_.all().size(); ++column) {
      if (roles_[column] == Role::skipped) continue;
      const std::optional<double> value = cells_.number(column);
      if (roles_[column] == Role::label) {
        if (!value) continue;
        refuse(first_row_, "{} is not a number, though it is in {}; mend it, or use --set skip_columns={}",
               column_name(column), cells_.place(), column + 1);
      }
      if (!value || !(std::abs(*value) <= max_table_number)) {
        refuse(cells_.place(),
               "{} is '{}', not a finite number within {:g}; mend it, or use --set skip_columns={}",
               column_name(column), cells_.all()[column].substr(0, 40), max_table_number, column + 1);
      }
      table_.values.push_back(static_cast<float>(*value));
    }
  }

  const common::File& file_;
  EsomHeader header_;
  Cells cells_;
  std::vector<Role> roles_;
  std::string first_row_;
  Table table_;
};

}  // namespace

Table parse_dense(const common::File& file, const std::string& skip_columns) {
  return DenseReader(file).read(skip_columns);
}

}  // namespace som
