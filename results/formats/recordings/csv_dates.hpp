// The column of a CSV table that says when each row was measured.
#pragma once

#include <string>
#include <vector>

namespace tune {

// By its name, as "date" or "timestamp", or by cells that are dates with a time of day.
bool is_date_column(const std::string& name, const std::vector<std::string>& cells);

// A time of day beside the column of dates.
bool is_clock_column(const std::string& name, const std::vector<std::string>& cells);

}  // namespace tune
