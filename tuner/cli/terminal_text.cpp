// A document's tables for a terminal.
#include "tuner/cli/terminal_text.hpp"

#include "base/text.hpp"

namespace tune {
namespace {

std::string aligned_sheet(const Sheet& sheet) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Column& column : sheet.columns) lines.back().push_back(column.name);
  for (const std::vector<Cell>& row : sheet.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const Cell& cell : row) line.push_back(full_text(cell));
  }
  return align_columns(lines, "  ");
}

}  // namespace

std::string as_terminal_text(const Document& document) {
  std::string text;
  for (const Sheet& sheet : document.sheets) {
    text += printable(sheet.title) + '\n';
    if (!sheet.rows.empty()) text += aligned_sheet(sheet);
    for (const std::string& note : sheet.notes) text += "  " + printable(note) + '\n';
    text += '\n';
  }
  return text + printable(document.lead) + '\n';
}

}  // namespace tune
