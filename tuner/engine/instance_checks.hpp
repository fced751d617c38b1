// Checks finalists on instances that they were not timed on: a second seed, families of values, awkward
// sizes.
#pragma once

#include "tuner/engine/run_context.hpp"

namespace tune {

class InstanceChecks {
 public:
  explicit InstanceChecks(RunContext& context) : context_(context) {}

  // Records the failures, and ends all workers.
  void check(const std::vector<Configuration>& configs);

  // For any configuration that has passed.
  [[nodiscard]] Promise values_promise() const;
  [[nodiscard]] Promise sizes_promise() const;

 private:
  struct Group {
    std::vector<Instance> usable;
    std::vector<std::string> skipped;  // Each with its reason.
  };

  void compute_references();
  void add(Group& group, const Instance& instance, bool is_affordable);
  [[nodiscard]] std::string name_of(const Instance& instance) const;
  void check_on(const Instance& instance, const std::vector<Configuration>& configs);

  RunContext& context_;
  bool has_references_ = false;
  Group values_;
  Group sizes_;
  std::map<Instance, std::uint64_t> elements_;  // In all buffers, once a finalist has run on it.
};

// What a plan must allow for their references and workers.
double instance_checks_s(const RunContext& context, const std::string& backend);
// The most that a finalist is launched on.
int other_instance_count(const Declaration& declaration);

}  // namespace tune
