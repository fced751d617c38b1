// Writes the private part of an exported table: its rows, and a function for the limits of each.
#pragma once

#include "results/formats/export_table.hpp"

namespace tune {

// The members of the table's namespace inside the header's detail namespace. The last is `struct Table`.
std::string header_rows_code(const ExportTable& table);

// The header's type for an argument that gives this setting.
std::string_view header_size_type(const ExportSetting& setting);

}  // namespace tune
