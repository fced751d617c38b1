// Launches configurations on other input values, and remembers which values are of use.
#pragma once

#include <set>

#include "tuner/engine/run_context.hpp"

namespace tune {

inline constexpr Instance second_seed{.seed_offset = 1};
inline constexpr Instance shrunk_values{.change = ValueChange::shrunk};
inline constexpr Instance scrambled_values{.change = ValueChange::scrambled};

class ValueProbes {
 public:
  struct Probe {
    // Null if the configuration cannot take these values, or has failed.
    std::optional<ValueResponse> response;
    double other_ms = 0;
    std::optional<std::string> launch_failure;  // On those values.
    // On the problem's own values, after the launch on the others.
    std::optional<Trial> failure;
  };

  ValueProbes(RunContext& context, Configuration default_config)
      : context_(context), default_config_(std::move(default_config)) {}

  // Computes it if need be. False if there is none, or it would take too much of the budget.
  bool has_reference(const Instance& values);
  // For values whose reference no configuration passes.
  void drop_reference(const Instance& values) { has_reference_[values] = false; }
  // False if the problem has no such values, or they were ruled out.
  [[nodiscard]] bool can_take(const Configuration& config, const Instance& values) const;
  // Values that `are_costly`, in time or memory, are ruled out for the configuration's whole variant.
  void rule_out(const Configuration& config, const Instance& values, bool are_costly = false);

  // One launch on `values` and one on the problem's own, with one preparation. It is made only once.
  const Probe& probe(const Configuration& config, const Instance& values, bool checked);
  // Whether it passes twice when it is prepared for `values`, and fails them once more when it is not.
  bool needs_preparation_for(const Configuration& config, const Instance& values);
  // With bounds on memory and time, since values that the harness has made may be nonsense.
  Reply run(Request request, const Instance& values);

  // Other configurations, which show what a sound one does. The first are the defaults.
  [[nodiscard]] std::vector<Configuration> witnesses_for(const Configuration& config) const;
  // Whether `witness` may overrule `config` where there is no reference.
  [[nodiscard]] bool stands_in_for(const Configuration& witness, const Configuration& config) const;

 private:
  [[nodiscard]] Configuration plugin_default(const std::string& backend) const;
  bool is_own_fault(const Request& request, const Instance& values, const Trial& failure);

  RunContext& context_;
  Configuration default_config_;
  std::map<Instance, bool> has_reference_;
  std::set<std::pair<Configuration, Instance>> ruled_out_;  // A whole variant has no parameters here.
  std::map<std::tuple<Configuration, Instance, bool>, Probe> probes_;
  bool holds_two_instances_ = true;
};

}  // namespace tune
