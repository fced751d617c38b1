// Splits CSV through Boost.Spirit, and writes it.
#include "base/csv.hpp"

#include <boost/spirit/home/x3/auxiliary.hpp>
#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/directive/raw.hpp>
#include <boost/spirit/home/x3/operator.hpp>

#include <iomanip>
#include <sstream>

#include "base/text.hpp"

namespace tune {

// Boost.Tokenizer's escaped_list_separator would lose doubled quotes, and knows no records.
std::span<const std::string_view> CsvSplitter::take_record(std::string_view& text) {
  namespace x3 = boost::spirit::x3;
  cells_.clear();
  unescaped_.clear();

  const bool by_blanks = separator_ == ' ';
  bool in_comment = false;
  const auto add_cell = [&](const auto& context) {
    const auto& range = x3::_attr(context);
    const std::string_view cell = trim(std::string_view(range.begin(), range.end()));
    if (by_blanks && cell.starts_with('#')) in_comment = true;
    if (in_comment || (by_blanks && cell.empty())) return;
    if (cells_.size() < max_cells_) cells_.push_back(unquoted(cell));
  };

  const auto separator = x3::lit(separator_) | x3::lit(by_blanks ? '\t' : separator_);
  const auto padding = *((x3::lit(' ') | '\t') - separator);
  const auto quote = x3::lit('"');
  const auto quoted = quote >> *(~x3::char_('"') | (quote >> quote)) >> -quote;
  const auto plain = *(x3::char_ - separator - '\n' - '\r');
  const auto cell = x3::raw[padding >> -quoted >> plain];
  const auto record = cell[add_cell] % separator >> -x3::eol;

  // Any text matches.
  const char* next = text.data();
  x3::parse(next, text.data() + text.size(), record);
  text.remove_prefix(next - text.data());
  return cells_;
}

std::string_view CsvSplitter::unquoted(std::string_view cell) {
  if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return cell;
  const std::string_view inside = trim(cell.substr(1, cell.size() - 2));
  if (inside.find('"') == std::string_view::npos) return inside;
  return unescaped_.emplace_front(replace_all(std::string(inside), "\"\"", "\""));
}

std::string csv_record(const std::vector<std::string>& cells) {
  std::ostringstream line;
  const char* separator = "";
  for (const std::string& cell : cells) {
    line << separator;
    separator = ",";
    // In much of Europe a spreadsheet splits at semicolons.
    if (cell.find_first_of(",;\"\r\n") == std::string::npos) {
      line << cell;
    } else {
      line << std::quoted(cell, '"', '"');
    }
  }
  return line.str() + '\n';
}

}  // namespace tune
