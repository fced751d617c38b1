// The column of a CSV table that holds the time.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tune {

struct TimeColumn {
  std::size_t index = 0;
  std::optional<double> unit_ms;  // Without one, each cell must name its own.
};

// One in milliseconds comes first, then one in another unit, then one without a unit or with an unknown one.
// Throws InputError if two could be it.
std::optional<TimeColumn> time_column_in(const std::vector<std::string>& header);

}  // namespace tune
