// Splits the lines of a dense table into cells.
#pragma once

#include "plugins/common/input.hpp"

namespace som {

class Cells {
 public:
  // Tells the separator from the first lines.
  explicit Cells(const common::File& file);

  // Moves to the next line that has a cell which is not empty.
  bool next();
  // Trimmed, without their quotes and without the empty ones at the end.
  [[nodiscard]] const std::vector<std::string_view>& all() const { return cells_; }
  [[nodiscard]] std::string place() const { return lines_.place(); }

  // A comma is a decimal one wherever it is not the separator.
  [[nodiscard]] std::optional<double> number(std::size_t column) const;

 private:
  common::Lines lines_;
  char separator_ = ' ';
  std::vector<std::string_view> cells_;
};

}  // namespace som
