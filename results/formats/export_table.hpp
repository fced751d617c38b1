// The winners of some runs as a table that a program can look its configuration up in.
#pragma once

#include "results/compare/comparison.hpp"

namespace tune {

// For a device by name, for a compute capability, or, with neither, for any machine.
struct ExportRow {
  std::string device;
  int compute_capability = 0;
  std::vector<Value> sizes;  // By axis.
  std::size_t config = 0;
};

struct ExportTable {
  std::string name;
  Values axes;    // The settings in which the runs differ, each with a value of its type.
  Values fields;  // The same for the parameters; a winner without one has zero or "".
  std::vector<Configuration> configs;  // Distinct and sorted, with every field.
  std::vector<ExportRow> rows;
};

// One for each workload. The result depends only on which configurations won and what they cost each other.
// `note` hears of runs that are left out. Throws InputError if none is left, or two would share a row.
std::vector<ExportTable> export_tables(const Entries& entries, const ReadWhole& read,
                                       const std::function<void(const std::string&)>& note);

inline constexpr std::array<std::string_view, 6> lookup_rule{
    "The rows of the device's name decide. Without any, those of its compute capability do, and",
    "without those, the rows that name neither. A row that stands for several machines has the",
    "winner with the best worst case on them. Among the deciding rows, the one with the most equal",
    "text settings is taken, and then the one whose sizes are nearest by ratio: 300 is nearer to 100",
    "than to 1,000, and 320 is not. The earlier row breaks a tie. A configuration was checked only",
    "on the machines and at the sizes where it was tried."};

std::string winners_header(const std::vector<ExportTable>& all);
std::string winners_toml(const std::vector<ExportTable>& all);

}  // namespace tune
