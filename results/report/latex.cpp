// Writes a document's tables as LaTeX that plain pdflatex compiles.
#include <fmt/core.h>

#include <boost/locale/encoding_utf.hpp>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "results/report/sheet.hpp"

namespace tune {
namespace {

constexpr std::size_t wrapped_characters = 36;
constexpr std::size_t lines_on_page = 38;

std::string latex_text(const std::string& raw) {
  static const std::map<char32_t, const char*> commands{{'\\', "\\textbackslash{}"},
                                                        {'^', "\\textasciicircum{}"},
                                                        {'~', "\\textasciitilde{}"},
                                                        {'<', "\\textless{}"},
                                                        {'>', "\\textgreater{}"},
                                                        {'|', "\\textbar{}"},
                                                        {'"', "\\texttt{\\char34}"},
                                                        {'`', "\\textasciigrave{}"},
                                                        {'-', "-{}"},
                                                        {'[', "{[}"},
                                                        {']', "{]}"},
                                                        {'*', "{*}"}};
  std::string text;
  for (const char32_t c : boost::locale::conv::utf_to_utf<char32_t>(printable(raw))) {
    // Without a font package, pdflatex knows the accented letters of Latin-1 and stops at most others.
    const bool known = c < 0x80 || (c >= 0xC0 && c <= 0xFF && (c | 0x20) != 0xF0 && (c | 0x20) != 0xFE);
    if (std::u32string_view(U"{}$&#_%").find(c) != std::u32string_view::npos) text += '\\';
    text += commands.contains(c) ? commands.at(c)
            : known              ? boost::locale::conv::utf_to_utf<char>(std::u32string(1, c))
                                 : fmt::format("{{[}}U+{:04X}{{]}}", static_cast<std::uint32_t>(c));
  }
  return text;
}

std::string stacked(const std::string& text, const std::string& below, char side) {
  if (below.empty()) return latex_text(text);
  return fmt::format(R"(\begin{{tabular}}[t]{{@{{}}{}@{{}}}}{}\\{{\scriptsize {}}}\end{{tabular}})", side,
                     latex_text(text), latex_text(below));
}

// 'r' for figures, 'l' for text, and 'p' for text that has to wrap.
std::string kinds_of(const Sheet& sheet) {
  std::string kinds;
  for (const Column& column : sheet.columns) {
    const bool long_text = std::ranges::any_of(
        sheet.rows, [&](const auto& row) { return row[kinds.size()].text.size() > wrapped_characters; });
    kinds += !column.figures.empty() ? 'r' : long_text ? 'p' : 'l';
  }
  return kinds;
}

std::string header_line(const Sheet& sheet, const std::string& kinds) {
  std::vector<std::string> cells;
  for (const Column& column : sheet.columns) {
    const char kind = kinds[cells.size()];
    cells.push_back(kind == 'r' && column.name.size() > 12
                        ? R"(\parbox[b]{7.5em}{\raggedleft )" + latex_text(column.name) + "}"
                        : latex_text(column.name));
  }
  return join(cells, " & ") + " \\tabularnewline\n";
}

// Adds the row's height to `lines`.
std::string row_line(const std::vector<Cell>& row, const std::string& kinds, std::size_t& lines) {
  std::vector<std::string> cells;
  std::size_t height = 1;
  for (const Cell& cell : row) {
    const char kind = kinds[cells.size()];
    cells.push_back(kind == 'p' ? "\\raggedright " + latex_text(full_text(cell))
                                : stacked(cell.text, cell.detail, kind));
    height = std::max(height, (cell.detail.empty() ? 1 : 2) +
                                  (kind == 'p' ? cell.text.size() * 4 / 3 / wrapped_characters : 0));
  }
  lines += height;
  return join(cells, " & ") + " \\tabularnewline\n";
}

// A float cannot break, so a long table becomes several. One that is too wide shrinks to the line.
std::string floats(const Sheet& sheet, const std::string& note) {
  const std::string kinds = kinds_of(sheet);
  std::string text;
  for (auto row = sheet.rows.begin(); row != sheet.rows.end();) {
    text += fmt::format(
        "\\begin{{table}}[htbp]\n\\centering\\small\n\\caption{{{}{}}}\\smallskip\n\\setbox0=\\hbox{{\\begin{"
        "{tabular}}{{{}}}\n\\hline\n{}\\hline\n",
        latex_text(sheet.title), text.empty() ? "" : " (continued)", replace_all(kinds, "p", "p{17em}"),
        header_line(sheet, kinds));
    for (std::size_t lines = 0; row != sheet.rows.end() && lines < lines_on_page; ++row)
      text += row_line(*row, kinds, lines);
    text +=
        "\\hline\n\\end{tabular}}%\n\\ifdim\\wd0>\\linewidth\\resizebox{\\linewidth}{!}{\\box0}"
        "\\else\\leavevmode\\box0\\fi\n";
    text += row == sheet.rows.end()
                ? R"(\par\smallskip\raggedright\scriptsize )" + latex_text(note) + "\n\\end{table}\n\n"
                : "\\end{table}\n\\clearpage\n";
  }
  return text;
}

}  // namespace

std::string as_latex(const Document& document) {
  std::string text = "% For \\input, in a document that has \\usepackage{graphicx}.\n";
  for (const Sheet& sheet : document.sheets) {
    std::vector<std::string> notes = sheet.notes;
    if (&sheet == document.sheets.data()) notes.push_back(document.method);
    text += floats(sheet, join(notes, " "));
  }
  return text;
}

}  // namespace tune
