// Writes tables in the styles of spreadsheets and scripts, for property tests.
#pragma once

#include <string>
#include <vector>

#include "base/random.hpp"

namespace tune::test {

struct TableStyle {
  std::string separator;
  std::string decimal_mark;
  std::string group_mark;  // May be empty.
  std::string line_ending;
  std::string start;  // A byte order mark, a `sep=` line, a comment, or nothing.
  bool quotes_all = false;

  // `eighths` / 8, with as few decimals as it needs.
  [[nodiscard]] std::string number(std::int64_t eighths) const;
  // Quotes the cells that need it.
  [[nodiscard]] std::string line(const std::vector<std::string>& cells) const;
};

TableStyle random_table_style(Random& random);

}  // namespace tune::test
