// Matches the words of a table's header with the columns below it.
#pragma once

#include "plugins/common/table_head.hpp"
#include "plugins/registration/files/column_names.hpp"

namespace registration {

using common::is_plain_integer;
using TableRow = common::TableLine;
using TableRows = common::TableLines;

struct TableHeader {
  std::string place;
  Names names;
  bool has_separators = false;  // Between spaces, one name may be several words.
  bool is_comment = false;
  bool has_blank_name = false;  // It leaves room for the first column, as pandas does for its index.
};

struct HeaderFit {
  Axes axes;
  std::size_t unnamed = 0;   // Columns before the header's first name.
  bool is_complete = false;  // Each column has one name.
};

// Null if the line does not name x, y and z. Throws tune::BadInput if it is unclear which columns it means.
std::optional<HeaderFit> fit_header(TableHeader header, TableRows points);

// Throws tune::BadInput if the columns from `first` on look more like an index and a point than like a point.
void require_no_index(TableRows points, std::size_t first);

std::size_t width_of(TableRows points);
bool has_labels(TableRows points);
// R and pandas may write no name for the index.
bool lacks_index_name(const TableHeader& header, TableRows points);

}  // namespace registration
