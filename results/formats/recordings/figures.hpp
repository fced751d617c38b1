// What a row of another tuner's file has measured beside its time.
#pragma once

#include "results/formats/recordings/recording.hpp"

namespace tune {

struct RecordedFigure {
  std::string name;
  double value = 0;
  std::string unit;       // May be empty.
  bool is_count = false;  // Written as a whole number without a sign.
};

// Our name for what the file calls so.
std::string measurement_name(const std::string& name);

// A figure in a unit that is missing or cannot be converted becomes a metric with that in its name, as
// "power (%)" or "energy (no unit)".
void add_figures(const std::vector<RecordedFigure>& figures, Trial& row, Recording& recording);

}  // namespace tune
