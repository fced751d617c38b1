// Tables, and their form for a terminal.
#include "results/report/sheet.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tune {

void Sheet::drop_empty_columns() {
  for (auto i = std::ssize(columns) - 1; i >= 0 && !rows.empty(); --i) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[i].text.empty(); })) continue;
    columns.erase(columns.begin() + i);
    for (auto& row : rows) row.erase(row.begin() + i);
  }
}

std::string full_text(const Cell& cell) {
  return cell.detail.empty() ? cell.text : cell.text + " (" + cell.detail + ")";
}

std::string as_terminal_text(const Document& document) {
  std::string text;
  for (const Sheet& sheet : document.sheets) {
    std::vector<std::vector<std::string>> rows(1);
    for (const Column& column : sheet.columns) rows.back().push_back(column.name);
    for (const auto& row : sheet.rows)
      std::ranges::transform(row, std::back_inserter(rows.emplace_back()), full_text);
    text += printable(sheet.title) + '\n' + (sheet.rows.empty() ? "" : align_columns(rows, "  "));
    for (const std::string& note : sheet.notes) text += "  " + printable(note) + '\n';
    text += '\n';
  }
  return text + printable(document.lead) + '\n';
}

}  // namespace tune
