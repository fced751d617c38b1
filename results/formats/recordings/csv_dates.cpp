// Tells a column of dates from a parameter.
#include "results/formats/recordings/csv_dates.hpp"

#include <algorithm>
#include <array>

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

bool means_date(const std::string& word) {
  return word == "date" || word == "datetime" || word == "datum" || word == "timestamp" || word == "stamp";
}

bool qualifies_date(const std::string& word) {
  static constexpr std::array words{"time", "utc", "gmt", "local", "iso", "unix",  "epoch", "s",       "ms",
                                    "us",   "ns",  "of",  "and",   "run", "start", "end",   "measured"};
  return std::ranges::count(words, word) > 0;
}

}  // namespace

bool is_date_column(const std::string& name, const std::vector<std::string>& cells) {
  if (all_start_like(cells, "0000-00-00T00:00")) return true;
  std::vector<std::string> words = split_list(lower_case(name), " _-./()[]");
  if (std::ranges::none_of(words, means_date)) return false;
  const auto fits = [&](std::string_view pattern) { return all_start_like(cells, pattern); };
  if (std::ranges::any_of(std::array{"0000-00-00", "0000/00/00", "00/00/00", "00.00.00"}, fits)) return true;
  // Other cells need a name that is about a date, which stamp_size and timestamp_bits are not.
  std::erase_if(words, qualifies_date);
  if (words.empty() || !means_date(words.back())) return false;
  // A switch such as use_timestamp is a parameter. A spreadsheet's serial number of a day has five digits.
  return std::ranges::any_of(cells, [](const std::string& cell) {
    return cell.size() >= 5 && cell.find_first_of("0123456789") != std::string::npos;
  });
}

bool is_clock_column(const std::string& name, const std::vector<std::string>& cells) {
  return lower_case(name) == "time" && all_start_like(cells, "00:00");
}

}  // namespace tune
