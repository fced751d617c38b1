// Tables of samples, in the forms that people keep them in.
#pragma once

#include "plugins/common/input.hpp"

namespace som {

constexpr std::size_t max_table_columns = 1'000'000;
constexpr std::size_t max_table_values = std::size_t{1} << 34;
// The squares of a row's numbers must add up in single precision.
constexpr double max_table_number = 1e15;

struct Table {
  std::size_t columns = 0;
  std::vector<float> values;       // Row by row.
  std::size_t map_rows = 0;        // Of a .wts or .cod file.
  std::vector<std::string> notes;  // What was left out.

  [[nodiscard]] std::size_t rows() const { return values.size() / columns; }
};

// The form is told from the contents. `skip_columns` is that setting. All of these throw tune::BadInput or
// tune::InputError.
Table read_table(const std::filesystem::path& path, const std::string& skip_columns);
Table parse_table(const common::File& file, const std::string& skip_columns);

// Cells that are parted by commas, semicolons, tabs or spaces, under a header or none.
Table parse_dense(const common::File& file, const std::string& skip_columns);
// libsvm's index:value pairs.
Table parse_sparse(const common::File& file);

// For each column, whether `skip_columns` names it.
std::vector<bool> skipped_columns(const std::string& file_name, const std::string& skip_columns,
                                  const std::vector<std::string>& names, std::size_t columns);

}  // namespace som
