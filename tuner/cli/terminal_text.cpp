// A document's tables for a terminal.
#include "tuner/cli/terminal_text.hpp"

#include "base/text.hpp"

namespace tune {
namespace {

std::string aligned_table(const Table& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Column& column : table.columns) lines.back().push_back(column.name);
  for (const std::vector<Cell>& row : table.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const Cell& cell : row) line.push_back(full_text(cell));
  }
  return align_columns(lines, "  ");
}

}  // namespace

std::string as_terminal_text(const Document& document) {
  std::string text;
  for (const Table& table : document.tables) {
    text += printable(table.title) + '\n';
    if (!table.rows.empty()) text += aligned_table(table);
    for (const std::string& note : table.notes) text += "  " + printable(note) + '\n';
    text += '\n';
  }
  return text + printable(document.lead) + '\n';
}

}  // namespace tune
