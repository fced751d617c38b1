// The last step of the gate.
#include "tuner/engine/final_checks.hpp"

#include <algorithm>

namespace tune {
namespace {

constexpr Instance second_seed{.seed_offset = 1};
constexpr Instance awkward_size{.seed_offset = 2, .awkward = 1};
constexpr const char* single_instance_warning =
    "its variant failed when a second seed followed the first in one process, and it passed with that seed "
    "alone: either the plugin keeps state from its first problem, or the launch keeps its answer and the "
    "time is false";

}  // namespace

Trial FinalChecks::verify(const Configuration& config, const Instance& instance, int launches) {
  const Request request{
      .action = Action::verify, .instance = instance, .config = config, .launches = launches};
  return context_.run(request, context_.deadline()).trial;
}

bool FinalChecks::accept(const Trial& outcome, const std::string& occasion) {
  if (outcome.status == Status::ok) return true;
  passed_.erase(outcome.config);
  context_.record_late_failure(outcome, occasion);
  return false;
}

std::vector<Configuration> FinalChecks::survivors(const std::vector<Finalist>& finalists) const {
  std::vector<Configuration> configs;
  for (const Finalist& finalist : finalists) {
    if (passed_.contains(finalist.config)) configs.push_back(finalist.config);
  }
  return configs;
}

void FinalChecks::check_in_fresh_workers(const std::vector<Finalist>& finalists) {
  context_.runner().retire();
  for (const Finalist& finalist : finalists) {
    context_.observer().on_activity("checking the finalist " + to_string(finalist.config));
    const double start_s = context_.budget().elapsed_s();
    const Trial outcome = verify(finalist.config, {}, finalist.checked_launches);
    if (!accept(outcome, "in a fresh worker")) continue;
    passed_[finalist.config] = outcome;
    launches_[finalist.config] = finalist.checked_launches;
    const double launching_s = finalist.checked_launches * launch_cost_s(finalist.config);
    fresh_worker_s_ = std::max(fresh_worker_s_, context_.budget().elapsed_s() - start_s - launching_s);
    if (&finalist == finalists.data()) passed_alone_.insert(finalist.config);
  }
}

// In a worker and buffers that it has just passed in, so that an answer kept from then is wrong.
void FinalChecks::check_with_second_seed(const Configuration& config) {
  const std::string occasion = "with a second seed";
  Runner& runner = context_.runner();
  const std::pair variant{config.backend, config.variant};
  if (!single_instance_variants_.contains(variant)) {
    if (!runner.worker_has_verified(config)) {
      runner.retire();
      if (!accept(verify(config, {}, 1), "in a fresh worker")) return;
    }
    const Trial outcome = verify(config, second_seed, 1);
    if (outcome.status == Status::ok || can_change_instance(config)) {
      accept(outcome, occasion);
      return;
    }
    single_instance_variants_.insert(variant);
  }
  runner.retire();
  if (accept(verify(config, second_seed, 1), occasion))
    add_warnings(passed_.at(config), {single_instance_warning});
  runner.retire();
}

// A sound plugin may be unable to hold two instances in one process. If `start` keeps a handle in the first
// one's problem, a configuration fails after the change even if it launched nothing before. If the check
// keeps what it expects, every configuration fails.
bool FinalChecks::can_change_instance(const Configuration& config) {
  return !fails_after_change(config, 0) && !fails_after_change(witness_, 1);
}

// True only if the change is the cause, and not the second seed.
bool FinalChecks::fails_after_change(const Configuration& config, int launches_before) {
  context_.runner().retire();
  if (verify(config, {}, launches_before).status != Status::ok) return false;
  const bool passes_after = verify(config, second_seed, 1).status == Status::ok;
  context_.runner().retire();
  if (passes_after) return false;
  const bool passes_alone = verify(config, second_seed, 1).status == Status::ok;
  context_.runner().retire();
  return passes_alone;
}

// In workers of their own: a plugin may keep what it derived from shapes for the life of its process.
void FinalChecks::check_at_awkward_size(const std::vector<Configuration>& configs) {
  if (configs.empty()) return;
  context_.observer().on_activity("checking the finalists at an awkward size");
  context_.runner().retire();
  context_.runner().compute_reference(context_.deadline().stage, awkward_size);
  for (const Configuration& config : configs) accept(verify(config, awkward_size, 1), "at an awkward size");
}

bool FinalChecks::check(const std::vector<Finalist>& finalists) {
  std::vector<Finalist> pending;
  std::ranges::copy_if(finalists, std::back_inserter(pending),
                       [&](const Finalist& finalist) { return !passed_.contains(finalist.config); });
  if (pending.empty()) return true;
  Runner& runner = context_.runner();
  const bool has_other_instances = runner.declaration().generated;
  if (has_other_instances) {
    // Ahead of the checks, since a reference may need the device to itself.
    runner.retire();
    context_.observer().on_activity("computing the reference for a second seed");
    runner.compute_reference(context_.deadline().stage, second_seed);
  }
  check_in_fresh_workers(pending);
  if (has_other_instances) {
    context_.observer().on_activity("checking the finalists with a second seed");
    for (const Configuration& config : survivors(pending)) check_with_second_seed(config);
    check_at_awkward_size(survivors(pending));
  }
  runner.retire();
  return survivors(pending).size() == pending.size();
}

bool FinalChecks::confirm(const Configuration& config, double spare_s) {
  const int launches = launches_in(spare_s - fresh_worker_s_, launch_cost_s(config), full_checked_launches);
  const bool more = launches > launches_of(config);
  if (!more && passed_alone_.contains(config)) return true;
  context_.observer().on_activity("checking the winner alone");
  context_.runner().retire();
  const Trial outcome = verify(config, {}, more ? launches : 1);
  if (more) {
    Trial& kept = passed_.at(config);
    const std::vector<std::string> warnings = kept.warnings;
    kept = outcome;
    add_warnings(kept, warnings);
    launches_[config] = launches;
  }
  return accept(outcome, "alone in a fresh worker");
}

}  // namespace tune
