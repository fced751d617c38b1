// Splits the lines of a dense table into cells.
#pragma once

#include <optional>
#include <span>

#include "base/csv.hpp"
#include "plugins/common/input.hpp"

namespace common {

class Cells {
 public:
  // Tells the separator from the first lines.
  explicit Cells(const File& file);

  // Moves to the next line that has a cell which is not empty.
  bool next();
  // Trimmed, without their quotes and without the empty ones at the end.
  [[nodiscard]] std::span<const std::string_view> all() const { return cells_; }
  [[nodiscard]] bool is_last() const {
    return lines_.unread().find_first_not_of(" \t\r\n,;") == std::string_view::npos;
  }
  [[nodiscard]] std::string place() const { return lines_.place(); }

  // A comma is a decimal one wherever it is not the separator. Digits may be grouped where that leaves no
  // doubt.
  [[nodiscard]] std::optional<double> number(std::size_t column) const;

 private:
  Lines lines_;
  tune::CsvSplitter splitter_;
  std::span<const std::string_view> cells_;
};

}  // namespace common
