// Tells from the first rows of a table of points which are headings, and where the coordinates are.
#pragma once

#include "plugins/common/input.hpp"
#include "plugins/registration/files/header_fit.hpp"

namespace registration {

struct TableLayout {
  std::size_t heading_rows = 0;  // As common::Cells counts rows, so without comments.
  Axes axes;
  bool has_header = false;  // Among those rows.
  std::size_t unnamed = 0;  // Columns before the header's first name.
  // The first row of numbers gives the table's size if one of these is the number of rows that follow it.
  std::vector<double> possible_sizes;
  std::vector<std::string> notes;
};

// Throws tune::BadInput if the layout is ambiguous.
TableLayout find_layout(const common::File& file);

}  // namespace registration
