// Splits the rows of a dense table into cells, and reads their numbers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/number_style.hpp"
#include "base/table_rows.hpp"
#include "plugins/common/input.hpp"

namespace common {

constexpr std::size_t max_row_cells = std::size_t{1} << 20;

// The file must outlive it. Everything here throws tune::BadInput, which names the line.
class Cells {
 public:
  // Takes the separator from a `sep=` line, or else tells it from the first rows. A line that starts with one
  // of `comments` is skipped, unless that is the start of a spreadsheet's error or of a row's name.
  explicit Cells(const File& file, std::string_view comments = "#%");
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;

  // Moves to the next row that has a cell which is not empty. A quoted cell may span lines.
  bool next();
  // Trimmed, without their quotes and without the empty ones at the end.
  [[nodiscard]] std::span<const std::string_view> all() const { return cells_; }
  // With the empty ones at the end.
  [[nodiscard]] std::size_t width() const { return rows_.cells().size(); }
  [[nodiscard]] bool is_last() const {
    return rows_.unread().find_first_not_of(" \t\r\n,;") == std::string_view::npos;
  }
  [[nodiscard]] bool starts_with_quote() const { return rows_.starts_with_quote(); }
  // "file:line"
  [[nodiscard]] std::string place() const;
  [[nodiscard]] char separator() const { return rows_.separator(); }

  // Under either decimal mark. It never throws.
  [[nodiscard]] bool is_number(std::size_t column) const;
  // Null for text. A cell such as 1,250 is read as tune::NumberStyle decides, or is refused.
  [[nodiscard]] std::optional<double> number(std::size_t column) const;

  // Names the comments so far that look like rows; empty if there is none.
  [[nodiscard]] std::string note_on_comments() const;
  // Name the rows of empty cells that were passed so far, and the readings that are in doubt.
  [[nodiscard]] std::vector<std::string> notes_on_cells() const;

 private:
  // What a row of data looks like.
  struct Shape {
    std::size_t cells = 0;
    std::size_t width = 0;  // With the empty cells at its end.
    std::size_t numbers = 0;
    bool starts_with_text = false;
  };

  [[nodiscard]] Shape sample_shape() const;
  bool comment_is_row();
  void note_doubt(std::size_t column, double number) const;
  [[nodiscard]] const tune::NumberStyle& style() const;

  std::string name_;
  std::string converted_;
  std::string_view text_;
  tune::TableRows::Options options_;
  tune::TableRows rows_;
  Shape shape_;
  bool shows_point_;                                // In its first rows.
  bool has_only_points_;                            // No cell holds a comma, and no point groups digits.
  mutable std::optional<tune::NumberStyle> style_;  // It takes a pass over the file, which few files need.
  std::span<const std::string_view> cells_;
  std::size_t commented_rows_ = 0;
  std::string first_commented_row_;
  bool has_met_numbers_ = false;
  std::size_t first_empty_row_ = 0;  // Its line, or 0.
  mutable std::string doubt_;        // Of the first cell that is in doubt.
};

}  // namespace common
