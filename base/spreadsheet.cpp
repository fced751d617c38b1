// Recognises error cells, labels of totals and the `sep=` line.
#include "base/spreadsheet.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace tune {

bool is_spreadsheet_error(std::string_view cell) {
  if (cell.starts_with("Err:5") && cell.size() == 7) return true;
  if (!cell.starts_with('#') || cell.size() < 3 || cell.size() > 40) return false;
  const std::string_view name = cell.substr(1);
  const auto is_out_of_place = [](char c) {
    return (c >= 'a' && c <= 'z') || c == ' ' || c == '#' || c == ',';
  };
  if (std::ranges::any_of(name, is_out_of_place)) return false;
  if (name.ends_with('!') || name.ends_with('?') || name.find('/') != std::string_view::npos) return true;
  static constexpr std::array unpunctuated{
      "NV", "NA", "YOK", "HI\u00C1NYZIK", "NEN\u00CD_K_DISPOZICI", "GETTING_DATA"};
  return std::ranges::count(unpunctuated, name) > 0;
}

SummaryLabel summary_label(std::string_view cell) {
  constexpr std::size_t longest_label = 24;
  const bool starts_with_digit = cell.find_first_of("0123456789") == 0;
  if (cell.size() > longest_label || starts_with_digit) return SummaryLabel::none;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const std::string label = lower_case(trim(cell));
  static constexpr std::array totals{"total",
                                     "totals",
                                     "grand total",
                                     "subtotal",
                                     "sum",
                                     "average",
                                     "avg",
                                     "mean",
                                     "summe",
                                     "gesamt",
                                     "gesamtergebnis",
                                     "ergebnis",
                                     "mittelwert",
                                     "somme",
                                     "moyenne",
                                     "total g\u00E9n\u00E9ral",
                                     "totale",
                                     "totaal",
                                     "suma",
                                     "summa",
                                     "\u0418\u0442\u043E\u0433\u043E",
                                     "\u5408\u8A08",
                                     "\u5408\u8BA1"};
  static constexpr std::array statistics{"min",   "minimum", "max",   "maximum", "median",
                                         "count", "std",     "stdev", "sd"};
  if (std::ranges::count(totals, label) > 0) return SummaryLabel::total;
  if (std::ranges::count(statistics, label) > 0) return SummaryLabel::statistic;
  return SummaryLabel::none;
}

bool is_rounded_sum(double total, double sum) {
  return std::abs(total - sum) <= 1e-4 * std::abs(sum);
}

std::optional<char> declared_separator(std::string_view text) {
  constexpr std::string_view key = "sep=";
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() <= key.size() || lower_case(text.substr(0, key.size())) != key) return std::nullopt;
  const char separator = text[key.size()];
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  // A spreadsheet that saves the line again fills it up with separators.
  const std::string filling{separator, '"', ' '};
  const bool is_alone = line.find_first_not_of(filling, key.size()) == std::string_view::npos;
  if (!is_alone || std::string_view(",;\t|: ^~").find(separator) == std::string_view::npos)
    return std::nullopt;
  return separator;
}

}  // namespace tune
