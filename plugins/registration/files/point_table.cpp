// Reads a table with a point in each row: XYZ, CSV, and .pts with its count before each scan.
#include <algorithm>
#include <cmath>

#include "base/spreadsheet.hpp"
#include "base/text.hpp"
#include "plugins/common/cells.hpp"
#include "plugins/registration/files/formats.hpp"
#include "plugins/registration/files/table_layout.hpp"

namespace registration {
namespace {

using common::refuse;

class PointTable {
 public:
  PointTable(const common::File& file, Scan& scan) : scan_(scan), layout_(find_layout(file)), cells_(file) {}

  void read() {
    scan_.unit = layout_.axes.unit;
    scan_.notes = layout_.notes;
    for (std::size_t row = 0; cells_.next(); ++row) {
      const bool is_heading = row < layout_.heading_rows;
      if (is_count() && (is_heading || announced_ == rows_)) {
        announced_ = cells_.number(0);
        rows_ = 0;
      } else if (is_index_alone() || (!is_heading && !take_header() && !take_summary())) {
        add_point();
      }
    }
    if (std::string note = cells_.note_on_comments(); !note.empty()) scan_.notes.push_back(std::move(note));
    for (std::string& note : cells_.notes_on_cells()) scan_.notes.push_back(std::move(note));
    if (announced_ && rows_ < *announced_)
      refuse(cells_.place(), "the file ends after {} of the {} points that its count announces", rows_,
             *announced_);
    if (announced_ && rows_ == *announced_ + 1)
      refuse(scan_.name,
             "{} rows follow a count of {}, so the first may be a title or a point; remove it or correct the "
             "count",
             rows_, *announced_);
    if (announced_ && rows_ > *announced_)
      scan_.notes.push_back(
          fmt::format("{}: {} points follow a count of {}; all are read", scan_.name, rows_, *announced_));
    if (scan_.not_finite == 0 && std::ranges::count(layout_.possible_sizes, rows_ - 1) > 0) {
      scan_.points.erase(scan_.points.begin());
      scan_.notes.push_back(scan_.name +
                            ": the first row is taken for the table's size, and not for a point");
    }
  }

 private:
  [[nodiscard]] bool is_lone_integer() const {
    return cells_.all().size() == 1 && is_plain_integer(cells_.all()[0]);
  }
  // pandas writes a point that is NaN as its index and empty cells.
  [[nodiscard]] bool is_index_alone() const {
    const auto [lowest, highest] = std::ranges::minmax(layout_.axes.columns);
    return is_lone_integer() && lowest > 0 && highest < cells_.width();
  }
  [[nodiscard]] bool is_count() const { return is_lone_integer() && !is_index_alone(); }

  // A spreadsheet's row of totals, or the like.
  bool take_summary() {
    const std::string_view label = cells_.all().front();
    if (cells_.is_number(0) || tune::summary_label(label) == tune::SummaryLabel::none) return false;
    scan_.notes.push_back(fmt::format("{}: the row '{}' is left out as a summary", cells_.place(), label));
    return true;
  }

  // Files that were joined repeat their header.
  bool take_header() {
    const std::size_t x_column = std::min(layout_.axes.columns[0], cells_.all().size() - 1);
    if (cells_.is_number(x_column)) return false;
    const Names cells(cells_.all().begin(), cells_.all().end());
    const std::optional<Axes> axes = find_axes(cells, cells_.place());
    if (!axes) return false;
    Axes fitted = *axes;
    for (std::size_t& column : fitted.columns) column += layout_.unnamed;
    if (fitted != layout_.axes)
      refuse(cells_.place(), "this header's columns or units are not those of the points above it");
    return true;
  }

  [[nodiscard]] double coordinate(std::size_t axis) const {
    const std::size_t column = layout_.axes.columns.at(axis);
    const char letter = "xyz"[axis];
    if (column >= cells_.all().size()) {
      if (column < cells_.width() && !is_count()) return NAN;
      if (announced_ && is_count())
        refuse(cells_.place(), "a count follows {} points, but the one before announced {}", rows_,
               *announced_);
      refuse(cells_.place(), "the line ends before its {}, or the file is no table of points", letter);
    }
    if (const std::optional<double> value = cells_.number(column)) return *value;
    const std::string_view cell = cells_.all()[column];
    if (kind_of_cell(cells_, column) != common::CellKind::missing || tune::is_spreadsheet_error(cell))
      refuse(cells_.place(), "{} is '{}', not a number", letter, cell.substr(0, 40));
    return NAN;
  }

  void add_point() {
    const Position point{coordinate(0), coordinate(1), coordinate(2)};
    scan_.add(point[0], point[1], point[2]);
    if (scan_.not_finite > 0 && scan_.first_not_finite.empty()) scan_.first_not_finite = cells_.place();
    ++rows_;
  }

  Scan& scan_;
  TableLayout layout_;
  common::Cells cells_;
  std::optional<double> announced_;  // By the last count.
  double rows_ = 0;                  // Since then.
};

// Null unless the file is Tecplot's. Its list of variables has commas though its rows have none, so the copy
// has spaces there.
std::optional<std::string> tecplot_as_table(const common::File& file) {
  constexpr std::size_t header_bytes = 4096;
  const std::string start = "\n" + tune::lower_case(file.bytes.substr(0, header_bytes));
  const std::size_t list = start.find("\nvariables");
  const std::size_t zone = start.find("\nzone");
  if (list == std::string::npos || zone == std::string::npos || zone < list) return std::nullopt;
  std::string packing = start.substr(zone);
  std::erase(packing, ' ');
  if (packing.find("=block") != std::string::npos || packing.find("=fe") != std::string::npos)
    refuse(file.name,
           "it is a Tecplot file with blocks or elements; export an ordered zone with POINT packing");
  std::string table = file.bytes;
  std::string names = table.substr(list, zone - 1 - list);
  std::ranges::replace_if(names, [](char c) { return c == ',' || c == '\r' || c == '\n'; }, ' ');
  // What is left of "VARIABLES =" is a label.
  if (const std::size_t equals = names.find('='); equals != std::string::npos)
    names.replace(equals, 1, " = ");
  return table.replace(list, zone - 1 - list, names);
}

}  // namespace

void read_point_table(const common::File& file, Scan& scan) {
  if (std::optional<std::string> table = tecplot_as_table(file)) {
    const common::File plain{.name = file.name, .bytes = std::move(*table)};
    PointTable(plain, scan).read();
  } else if (!read_transposed_table(file, scan)) {
    PointTable(file, scan).read();
  }
}

}  // namespace registration
