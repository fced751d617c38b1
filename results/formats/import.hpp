// Makes a run of another tuner's results.
#pragma once

#include "results/formats/recordings/recording.hpp"

namespace tune {

// What the user says of a file, which comes before what the file says.
struct ImportOptions {
  Provenance provenance;
  std::optional<Goal> goal;
  std::map<std::string, std::string> tags;
};

// The goal that ranks by this measurement or metric.
Goal goal_for(const std::string& measurement, Direction direction);

// The tunings that a recording holds, earliest first. Rows after a pause of an hour start another if they
// repeat a configuration, and so do rows whose date, without a time of day, is days later. Throws InputError
// if there may be several, under dates that are not understood.
std::vector<Recording> split_by_date(Recording recording, const std::filesystem::path& path);

// The plugin and the machine come from `given`, else from the file, else from its name, as KERNEL__DEVICE.csv
// or DEVICE.csv. Equal results give runs of equal ids. Throws InputError for a file that is a run already,
// and for a date or an objective that is not understood.
Run imported_run(const Recording& recording, const std::filesystem::path& path, const ImportOptions& given);

}  // namespace tune
