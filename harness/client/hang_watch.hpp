// Tells a stage that hangs from one that is merely long, where no --timeout applies: a long one computes.
#pragma once

#include <optional>
#include <string>

namespace tune {

// Of those that are running, with their own ended children.
double cpu_s_of_descendants(long ancestor);

class HangWatch {
 public:
  // Both limits grow with the --timeout.
  explicit HangWatch(double timeout_s);

  // Call it often, with the time since the stage began. Gives the reason once the stage counts as hung.
  std::optional<std::string> look(double elapsed_s);

 private:
  double idle_limit_s_;
  double busy_limit_s_;
  double window_start_s_ = 0;
  std::optional<double> cpu_at_window_start_s_;
};

}  // namespace tune
