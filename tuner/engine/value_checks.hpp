// Keeps configurations from profiting by an earlier launch, or by work on the inputs that was not timed.
#pragma once

#include "tuner/engine/value_examination.hpp"

namespace tune {

class ValueChecks {
 public:
  ValueChecks(RunContext& context, Configuration default_config)
      : context_(context), probes_(context, std::move(default_config)) {}

  // For the values that check() will try first, ahead of that.
  void compute_reference();

  // Both record a failure and return false. They do nothing the second time, and take screened
  // configurations.
  bool check(const Configuration& config);
  // Rejects one that is faster on values that it has seen before. Its outputs are right, but its time is not.
  bool check_first_sight(const Configuration& config);

  // For a configuration that has passed check(): other values take turns with the problem's own, if it has
  // any.
  Reply run(Request request);
  [[nodiscard]] bool has_other_values(const Configuration& config) const {
    return findings_.at(config).other_values.has_value();
  }

  [[nodiscard]] Promise promise(const Configuration& config) const;

 private:
  bool reject(const Trial& failure);

  RunContext& context_;
  ValueProbes probes_;
  std::map<Configuration, ValueFindings> findings_;
  std::map<Configuration, bool> timed_at_first_sight_;  // False if no new values could be made for it.
  int steps_taken_ = 1;
};

}  // namespace tune
