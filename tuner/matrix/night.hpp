// One night of a matrix: measure, fill the table of costs, measure again what looks slower, and report.
#pragma once

#include <set>

#include "tuner/matrix/night_folder.hpp"
#include "tuner/matrix/night_report.hpp"

namespace tune {

// The first measurement of each cell, with the baseline's winners that may be of its problem.
std::vector<Task> first_tasks(const std::vector<MatrixCell>& cells, const Entries& baseline);

struct NightOptions {
  std::string name;
  std::set<std::string> labels;  // The machines whose baseline runs are missed if no cell gives one.
  Privacy privacy = Privacy::standard;
  bool overwrite = false;
};

// Measures, and then writes the reports into matrix.out / night.name.
NightResult run_night(const Matrix& matrix, const std::vector<MatrixCell>& cells, const Entries& baseline,
                      const NightOptions& night, Progress& progress);

}  // namespace tune
