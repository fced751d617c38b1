// What the search and the finals of one run share: its trials, and the way to get more.
#pragma once

#include "harness/client/runner.hpp"
#include "tuner/engine/budget.hpp"
#include "tuner/engine/observer.hpp"
#include "tuner/engine/specification.hpp"

namespace tune {

class RunContext {
 public:
  RunContext(Specification specification, Runner& runner, Observer& observer, Budget& budget);

  [[nodiscard]] const Specification& specification() const { return specification_; }
  [[nodiscard]] const Goal& goal() const { return specification_.goal; }
  [[nodiscard]] Runner& runner() const { return runner_; }
  [[nodiscard]] Observer& observer() const { return observer_; }
  [[nodiscard]] Budget& budget() const { return budget_; }
  [[nodiscard]] const Trials& trials() const { return trials_; }

  // A resumed run may hold trials that today's narrower space does not; those cannot win.
  void exclude(const Configuration& config) { specification_.excluded.insert(config); }
  [[nodiscard]] bool may_win(const Configuration& config) const {
    return !specification_.excluded.contains(config);
  }
  // The trials that could win, best first.
  [[nodiscard]] std::vector<const Trial*> candidates() const;

  // Only the user's --timeout.
  [[nodiscard]] Deadline deadline() const { return {.stage = timeout_limit(specification_.timeout_s)}; }

  // Checks and briefly times a configuration, and records it. Null, with nothing recorded, if it is still
  // running after `seconds`.
  std::optional<Trial> screen(const Configuration& config, double seconds);

  void record(Trial trial);
  // For a configuration that had passed: it keeps the time that it would have won with.
  void record_late_failure(const Trial& outcome, const std::string& occasion);

  // What one checked launch of a configuration costs in wall-clock time.
  [[nodiscard]] double launch_cost_s(const Trial& trial) const;
  // Whether its time says nothing of how long a launch lasts.
  [[nodiscard]] bool has_own_clock(const Configuration& config) const;
  [[nodiscard]] bool check_is_broken() const { return check_is_broken_; }

 private:
  void learn_time(const Trial& trial);
  void stop_early_if_slow(Request& request, Deadline& limits) const;

  Specification specification_;
  Runner& runner_;
  Observer& observer_;
  Budget& budget_;
  Trials trials_;
  std::map<Configuration, double> launch_cost_s_;
  std::map<std::string, double> best_ms_;  // By backend, and by backend/variant.
  bool check_is_broken_ = false;
};

// Adds the warnings that `trial` does not have yet.
void add_warnings(Trial& trial, const std::vector<std::string>& warnings);

}  // namespace tune
