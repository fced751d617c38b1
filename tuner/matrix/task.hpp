// One measurement of a cell as a shell script that needs no shared disk, and what it prints.
#pragma once

#include "tuner/matrix/matrix.hpp"

namespace tune {

struct Task {
  const MatrixCell* cell = nullptr;
  std::string purpose;  // Empty for the cell's first measurement.
  Entries winners;      // They travel inside the script.
  bool reuse = false;
  std::string finished;  // The run file of an earlier call, which stands if its machine finds it current.

  [[nodiscard]] std::string stem() const { return cell->stem() + (purpose.empty() ? "" : "-" + purpose); }
  [[nodiscard]] std::string label() const;
};

// Commands for bash. They take the GPU from TUNE_DEVICE, and print the run file between two marks and all
// else on standard error. If `tethered`, the task ends when its standard input does.
std::string task_script(const Task& task, const std::string& night, bool tethered);

struct TaskOutput {
  int status = 0;  // Of tune.
  std::string run;
};

// Null unless the script got to its end.
std::optional<TaskOutput> parse_task_output(std::string_view printed);

}  // namespace tune
