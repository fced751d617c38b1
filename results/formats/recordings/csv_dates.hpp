// The column of a CSV table that says when each row was measured.
#pragma once

#include "results/formats/recordings/recording.hpp"

namespace tune {

// By its name, as "date" or "timestamp", or by cells that are dates with a time of day.
bool is_date_column(const std::string& name, const std::vector<std::string>& cells);

// A time of day beside the column of dates.
bool is_clock_column(const std::string& name, const std::vector<std::string>& cells);

// Gives the recording the date of each row and the earliest of them, or a date_fault. An empty cell has the
// date of the row above it.
void set_row_dates(const std::string& name, std::vector<std::string> cells, Recording& recording);

}  // namespace tune
