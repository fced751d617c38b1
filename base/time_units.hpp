// The units of time, as people and programs spell them.
#pragma once

#include <optional>
#include <string_view>

namespace tune {

// How many milliseconds one such unit has. Null for anything that is not plainly a unit of time, as
// m and d are not.
std::optional<double> milliseconds_per(std::string_view unit);

struct TimeText {
  std::string_view number;
  std::optional<double> unit_ms;  // Null if no unit follows it.
};

// Parts "1.5 ms". Text that does not end in a unit is all number.
TimeText split_time_text(std::string_view text);

}  // namespace tune
