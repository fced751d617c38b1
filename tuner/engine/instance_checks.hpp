// Checks finalists on instances that they were not timed on: a second seed, families of values, awkward
// sizes.
#pragma once

#include "tuner/engine/run_context.hpp"

namespace tune {

class InstanceChecks {
 public:
  explicit InstanceChecks(RunContext& context) : context_(context) {}

  // Only once. check() does it if nobody has.
  void compute_references();
  // Records the failures. The workers that it has used must serve nothing else.
  void check(const std::vector<Configuration>& configs);

  // For any configuration that has passed.
  [[nodiscard]] Promise values_promise() const;
  [[nodiscard]] Promise sizes_promise() const;

 private:
  struct Group {
    std::vector<Instance> usable;
    std::vector<std::string> skipped;  // Each with its reason.
  };

  void add(Group& group, const Instance& instance);
  [[nodiscard]] std::string name_of(const Instance& instance) const;
  void check_sizes(std::span<const Configuration> configs);
  void check_on(const Instance& instance, std::span<const Configuration> configs);

  RunContext& context_;
  bool has_references_ = false;
  Group values_;
  Group sizes_;
  std::map<Instance, std::uint64_t> elements_;  // In all buffers, once a finalist has run on it.
};

// All that a finalist may be launched on, the most telling first.
std::vector<Instance> other_instances(const Declaration& declaration);
// What a plan must allow for their references, and for checking the first finalist on them.
double instance_checks_s(const RunContext& context, const Trial& first);

}  // namespace tune
