// Spellings of the units of time.
#include "base/time_units.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace tune {

std::optional<double> milliseconds_per(std::string_view unit) {
  // T4's own example spells "miliseconds".
  static const std::map<double, std::vector<std::string_view>> spellings{
      {1e-9, {"ps", "picosecond", "picoseconds"}},
      {1e-6, {"ns", "nsec", "nsecs", "nsecond", "nanos", "nanosec", "nanosecond", "nanoseconds"}},
      {1e-3, {"us", "usec", "usecs", "usecond", "micros", "microsec", "microsecond", "microseconds"}},
      {1,
       {"ms", "msec", "msecs", "msecond", "millis", "millisec", "millisecond", "milliseconds", "milisecond",
        "miliseconds"}},
      {1e3, {"s", "sec", "secs", "second", "seconds"}},
      {6e4, {"min", "mins", "minute", "minutes"}},
      {3.6e6, {"h", "hr", "hrs", "hour", "hours"}},
      {8.64e7, {"day", "days"}}};
  std::string name = lower_case(trim(unit));
  // The micro sign, the Greek letter, and the micro sign in Windows-1252.
  for (const std::string_view micro : {"\u00B5", "\u03BC", "\xB5"}) {
    if (name.starts_with(micro)) name.replace(0, micro.size(), "u");
  }
  for (const auto& [milliseconds, names] : spellings) {
    if (std::ranges::count(names, name) > 0) return milliseconds;
  }
  return std::nullopt;
}

TimeText split_time_text(std::string_view text) {
  const std::size_t last_digit = text.find_last_of("0123456789");
  if (last_digit == std::string_view::npos || last_digit + 1 == text.size()) return {.number = text};
  const std::optional<double> unit_ms = milliseconds_per(text.substr(last_digit + 1));
  if (!unit_ms) return {.number = text};
  return {.number = text.substr(0, last_digit + 1), .unit_ms = unit_ms};
}

}  // namespace tune
