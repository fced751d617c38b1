// What stands above the rows of a dense table: ESOM's or SOM_PAK's header, or titles and column names.
#pragma once

#include "plugins/common/table_head.hpp"

namespace som {

using common::CellKind;

struct Preamble {
  std::size_t lines = 0;  // How many rows of common::Cells it takes up.
  std::optional<std::size_t> announced_rows;
  std::size_t map_rows = 0;        // Of a codebook.
  std::size_t dimension = 0;       // SOM_PAK's: whatever follows so many cells is labels.
  std::vector<std::string> types;  // ESOM's.
  std::vector<std::string> names;  // Empty for an index column.
  std::vector<CellKind> columns;   // From the first row that has a value in each.
  std::vector<std::string> notes;
};

// The marks that start a comment in this file.
std::string_view comment_marks(const common::File& file);

// Throws tune::BadInput.
Preamble read_preamble(const common::File& file);

}  // namespace som
