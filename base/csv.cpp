// Splits CSV through Boost.Spirit, and writes it.
#include "base/csv.hpp"

#include <boost/spirit/home/x3/auxiliary.hpp>
#include <boost/spirit/home/x3/char.hpp>
#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/directive/raw.hpp>
#include <boost/spirit/home/x3/operator.hpp>

#include <iomanip>
#include <sstream>

#include "base/spreadsheet.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

// `cell` starts with a quote. Within it quotes come in pairs, and one more closes it.
bool is_closed_quote(std::string_view cell) {
  if (cell.size() < 2 || !cell.ends_with('"')) return false;
  const std::string inside = replace_all(std::string(cell.substr(1, cell.size() - 2)), "\"\"", "");
  return inside.find('"') == std::string::npos;
}

}  // namespace

// Boost.Tokenizer's escaped_list_separator would lose doubled quotes, and knows no records.
CsvSplitter::CsvSplitter(char separator, std::size_t max_cells)
    : separator_(separator), max_cells_(max_cells) {
  namespace x3 = boost::spirit::x3;
  const auto between = x3::lit(separator) | x3::lit(separator == ' ' ? '\t' : separator);
  const auto padding = *((x3::lit(' ') | '\t') - between);
  const auto quote = x3::lit('"');
  const auto quoted = quote >> *(~x3::char_('"') | (quote >> quote)) >> -quote;
  const auto plain = *(x3::char_ - between - '\n' - '\r');
  const auto cell = x3::raw[padding >> -quoted >> plain];
  const auto add = [this](const auto& context) {
    add_cell(std::string_view(x3::_attr(context).begin(), x3::_attr(context).end()));
  };
  const auto record = cell[add] % between >> -x3::eol;
  parse_record_ = [record](const char* next, const char* end) {
    x3::parse(next, end, record);  // Any text matches.
    return next;
  };
}

std::span<const std::string_view> CsvSplitter::take_record(std::string_view& text) {
  cells_.clear();
  unescaped_.clear();
  in_comment_ = false;
  has_stray_quote_ = false;
  const char* const end = parse_record_(text.data(), text.data() + text.size());
  text.remove_prefix(end - text.data());
  return cells_;
}

void CsvSplitter::add_cell(std::string_view cell) {
  cell = trim(cell);
  const bool spans_lines = cell.starts_with('"') && cell.find_first_of("\r\n") != std::string_view::npos;
  // In a comment it is no quote at all.
  if (spans_lines && (in_comment_ || !is_closed_quote(cell))) has_stray_quote_ = true;
  if (separator_ == ' ') {
    if (cell.starts_with('#') && !is_spreadsheet_error(cell)) in_comment_ = true;
    if (in_comment_ || cell.empty()) return;
  }
  if (cells_.size() < max_cells_) cells_.push_back(unquoted(cell));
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
