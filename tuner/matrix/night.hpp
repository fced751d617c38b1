// One night of a matrix: measure, fill the table of costs, measure again what looks slower, and report.
#pragma once

#include <set>

#include "results/report/sheet.hpp"
#include "tuner/matrix/night_folder.hpp"

namespace tune {

// The first measurement of each cell, with the baseline's winners that may be of its problem.
std::vector<Task> first_tasks(const std::vector<MatrixCell>& cells, const Entries& baseline);

struct NightResult {
  bool passed = false;
  std::string text;  // For a terminal.
  std::string json;
};

// Writes report.html, report.md, comparison.json and junit.xml into matrix.out / stamp.night. `labels` are
// the machines whose baseline runs are missed if no cell gives one.
NightResult run_night(const Matrix& matrix, const std::vector<MatrixCell>& cells, const Entries& baseline,
                      const std::set<std::string>& labels, const Stamp& stamp, Progress& progress);

}  // namespace tune
