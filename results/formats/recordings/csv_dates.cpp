// Tells a column of dates from a parameter.
#include "results/formats/recordings/csv_dates.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tune {
namespace {

// Whether some cell is filled, and all that are start as `pattern` does, in which 0 stands for any digit.
bool all_start_like(const std::vector<std::string>& cells, std::string_view pattern) {
  const auto fits = [](char c, char wanted) {
    if (wanted == '0') return c >= '0' && c <= '9';
    return c == wanted || (wanted == 'T' && c == ' ');
  };
  const auto is_empty_or_fits = [&](std::string_view cell) {
    return cell.empty() || std::ranges::equal(cell.substr(0, pattern.size()), pattern, fits);
  };
  return std::ranges::all_of(cells, is_empty_or_fits) && !std::ranges::all_of(cells, &std::string::empty);
}

}  // namespace

bool is_date_column(const std::string& name, const std::vector<std::string>& cells) {
  if (all_start_like(cells, "0000-00-00T00:00")) return true;
  const auto means_date = [](const std::string& word) {
    return word == "date" || word == "datetime" || word == "datum" || word == "timestamp" || word == "stamp";
  };
  // A switch such as use_timestamp is a parameter. A spreadsheet's serial number of a day has five digits.
  const auto may_be_date = [](const std::string& cell) {
    return cell.size() >= 5 && cell.find_first_of("0123456789") != std::string::npos;
  };
  return std::ranges::any_of(split_list(lower_case(name), " _-./()[]"), means_date) &&
         std::ranges::any_of(cells, may_be_date);
}

bool is_clock_column(const std::string& name, const std::vector<std::string>& cells) {
  return lower_case(name) == "time" && all_start_like(cells, "00:00");
}

}  // namespace tune
