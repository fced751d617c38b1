// Writes a document's tables as CSV, with bare numbers, and the method in the last column of the first row.
#include <fmt/core.h>

#include "base/text.hpp"
#include "results/report/sheet.hpp"

namespace tune {
namespace {

std::string csv_field(const std::string& raw) {
  std::string text = printable(raw);
  // A spreadsheet would run it as a formula, quoted or not.
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  return text.find_first_of(",;\"") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string header_row(const Sheet& sheet) {
  std::vector<std::string> names;
  for (const Column& column : sheet.columns) {
    if (column.figures.empty()) names.push_back(csv_field(column.name));
    for (const std::string& figure : column.figures) names.push_back(csv_field(figure));
  }
  return join(names, ",") + ",note\n";
}

std::string data_row(const Sheet& sheet, const std::vector<Cell>& row) {
  std::vector<std::string> fields;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t count = sheet.columns[i].figures.size();
    if (count == 0) fields.push_back(csv_field(full_text(row[i])));
    for (std::size_t k = 0; k < count; ++k) {
      const bool known = k < row[i].figures.size() && row[i].figures[k];
      fields.push_back(known ? fmt::format("{:.12g}", *row[i].figures[k]) : "");
    }
  }
  return join(fields, ",");
}

}  // namespace

std::string as_csv(const Document& document) {
  std::string text;
  for (const Sheet& sheet : document.sheets) {
    text += (text.empty() ? "" : "\n") + header_row(sheet);
    std::vector<std::string> notes = sheet.notes;
    notes.insert(notes.begin(), sheet.title + ".");
    notes.push_back(document.method);
    for (const auto& row : sheet.rows)
      text +=
          data_row(sheet, row) + ',' + (&row == sheet.rows.data() ? csv_field(join(notes, " ")) : "") + '\n';
  }
  return text;
}

}  // namespace tune
