// Writes a document as GitHub's Markdown.
#include "base/text.hpp"
#include "results/report/sheet.hpp"

namespace tune {
namespace {

std::string markdown_text(const std::string& raw) {
  const std::string text = printable(raw);
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool starts_link =
        (c == ':' && text.compare(i, 3, "://") == 0) || (c == '.' && result.ends_with("www"));
    const bool starts_block = i == 0 && (c == '>' || c == '-' || c == '+' || c == '=');
    if (std::string_view("\\`*[]|#~&$").find(c) != std::string_view::npos || starts_link || starts_block ||
        (c == '_' && !(in_word(i - 1) && in_word(i + 1))))
      result += '\\';
    // No escape stops a pull request from notifying @someone, but a word joiner does.
    result += c == '<' ? "&lt;" : c == '@' ? "@&#8288;" : std::string(1, c);
  }
  return result;
}

std::string table(const Sheet& sheet) {
  std::string names = "|";
  std::string rule = "|";
  for (const Column& column : sheet.columns) {
    names += " " + markdown_text(column.name) + " |";
    rule += column.figures.empty() ? "---|" : "--:|";
  }
  std::string text = names + '\n' + rule + '\n';
  for (const auto& row : sheet.rows) {
    for (const Cell& cell : row) {
      const std::string_view mark = cell.tone == Tone::bad && !cell.text.empty() ? "**" : "";
      text.append("| ").append(mark).append(markdown_text(cell.text)).append(mark);
      text += cell.detail.empty() ? " " : " (" + markdown_text(cell.detail) + ") ";
    }
    text += "|\n";
  }
  return text + '\n';
}

}  // namespace

std::string as_markdown(const Document& document) {
  std::string text = "# " + markdown_text(document.title) + "\n\n" + markdown_text(document.lead) + "\n\n";
  for (const Sheet& sheet : document.sheets) {
    text += "## " + markdown_text(sheet.title) + "\n\n" + (sheet.rows.empty() ? "" : table(sheet));
    for (const std::string& note : sheet.notes) text += markdown_text(note) + "\n\n";
  }
  return text + "**Method.** " + markdown_text(document.method) + '\n';
}

}  // namespace tune
