// Writes tables in the styles of spreadsheets and scripts.
#include "tests/support/table_styles.hpp"

#include <array>

#include "base/text.hpp"

namespace tune::test {

std::string TableStyle::number(std::int64_t eighths) const {
  std::string text = std::to_string(std::abs(eighths) / 8);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(at, group_mark);
  constexpr std::array fractions{"", "125", "25", "375", "5", "625", "75", "875"};
  if (eighths % 8 != 0) text += decimal_mark + fractions.at(std::abs(eighths) % 8);
  return eighths < 0 ? "-" + text : text;
}

std::string TableStyle::line(const std::vector<std::string>& cells) const {
  std::vector<std::string> written;
  for (const std::string& cell : cells) {
    if (quotes_all || cell.find_first_of(separator + "\"\n") != std::string::npos) {
      written.push_back('"' + replace_all(cell, "\"", "\"\"") + '"');
    } else {
      written.push_back(cell);
    }
  }
  return join(written, separator) + line_ending;
}

TableStyle random_table_style(Random& random) {
  const auto pick = [&](const std::vector<std::string>& choices) {
    return choices[random.below(choices.size())];
  };
  TableStyle style{.separator = pick({",", ";", "\t", "|"}), .decimal_mark = pick({".", ","})};
  style.group_mark = pick({"", "", style.decimal_mark == "." ? "," : ".", " ", "'", "\u00A0", "\u202F"});
  style.line_ending = pick({"\n", "\r\n", "\r"});
  style.start = pick(
      {"", "\xEF\xBB\xBF", "sep=" + style.separator + style.line_ending, "# \"notes" + style.line_ending});
  style.quotes_all = random.below(4) == 0;
  return style;
}

}  // namespace tune::test
