// One measurement of a cell as a shell script that needs no shared disk, and what it prints.
#pragma once

#include "tuner/matrix/matrix.hpp"

namespace tune {

struct Task {
  const MatrixCell* cell = nullptr;
  std::string purpose;  // Empty for the cell's first measurement.
  Entries winners;      // They travel inside the script.
  bool reuse = false;

  [[nodiscard]] std::string stem() const { return cell->stem() + (purpose.empty() ? "" : "-" + purpose); }
  [[nodiscard]] std::string label() const;
};

// What every run of a night records.
struct Stamp {
  std::string night;
  std::optional<std::string> commit;
};

// Commands for bash. They take the GPU from TUNE_DEVICE, and print the run file between two marks and all
// else on standard error. If `tethered`, the task ends when its standard input does.
std::string task_script(const Task& task, const Stamp& stamp, bool tethered);

struct TaskOutput {
  int status = 0;  // Of tune.
  std::string run;
};

// Null unless the script got to its end.
std::optional<TaskOutput> parse_task_output(std::string_view printed);

}  // namespace tune
