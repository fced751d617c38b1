// The last step of the gate: finalists pass again in fresh workers, also on instances they have not seen.
#pragma once

#include <set>

#include "tuner/engine/final_plan.hpp"

namespace tune {

class FinalChecks {
 public:
  // `witness` shows whether the plugin can hold two instances at all: the space's default.
  FinalChecks(RunContext& context, Configuration witness) : context_(context), witness_(std::move(witness)) {}

  // Checks those that have not passed yet, and records the failures. True if there were none.
  bool check(const std::vector<Finalist>& finalists);

  // The winner once more, alone in its process, so that it cannot owe its result to what another
  // configuration left behind. Records a failure. `spare_s` go to the checked launches that it still lacks.
  bool confirm(const Configuration& config, double spare_s);

  // With their steps, metrics and peaks.
  [[nodiscard]] const std::map<Configuration, Trial>& passed() const { return passed_; }
  // The most checked launches in a row that one of them has passed.
  [[nodiscard]] int launches_of(const Configuration& config) const { return launches_.at(config); }

 private:
  [[nodiscard]] double launch_cost_s(const Configuration& config) const {
    return context_.launch_cost_s(*context_.trials().find(config));
  }
  Trial verify(const Configuration& config, const Instance& instance, int launches);
  void check_in_fresh_workers(const std::vector<Finalist>& finalists);
  void check_with_second_seed(const Configuration& config);
  bool can_change_instance(const Configuration& config);
  bool fails_after_change(const Configuration& config, int launches_before);
  void check_at_awkward_size(const std::vector<Configuration>& configs);
  // Those that have not failed yet.
  [[nodiscard]] std::vector<Configuration> survivors(const std::vector<Finalist>& finalists) const;
  // Records `outcome` if it is a failure.
  bool accept(const Trial& outcome, const std::string& occasion);

  RunContext& context_;
  Configuration witness_;
  std::map<Configuration, Trial> passed_;
  std::map<Configuration, int> launches_;
  std::set<std::pair<std::string, std::string>> single_instance_variants_;  // Backend and name.
  std::set<Configuration> passed_alone_;
  double fresh_worker_s_ = 0;  // What checking in one cost beyond the launches.
};

}  // namespace tune
