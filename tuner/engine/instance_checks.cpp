// Checks finalists on instances that they were not timed on.
#include "tuner/engine/instance_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tuner/engine/value_probes.hpp"

namespace tune {
namespace {

// The second seed, the first family and the first awkward size are always checked. The references of further
// ones get this share of the budget, within these bounds.
constexpr double further_share = 0.15;
constexpr double least_further_s = 2;
constexpr double most_further_s = 60;

double further_s(const Budget& budget) {
  return std::clamp(further_share * budget.limit_s(), least_further_s, most_further_s);
}

int awkward_size_count(const Declaration& declaration) {
  return declaration.generated ? declaration.awkward_sizes : 0;
}

Promise promise_for(std::string name, const std::string& passed, const std::vector<std::string>& skipped,
                    const std::string& why_none) {
  Promise promise{.name = std::move(name), .established = !passed.empty()};
  std::vector<std::string> clauses;
  if (!passed.empty()) clauses.push_back("it passed " + passed);
  for (const std::string& text : skipped) clauses.push_back("not checked " + text);
  promise.detail = clauses.empty() ? why_none : join(clauses, "; ");
  return promise;
}

}  // namespace

int other_instance_count(const Declaration& declaration) {
  return (declaration.generated ? 1 : 0) + static_cast<int>(declaration.families.size()) +
         awkward_size_count(declaration);
}

double instance_checks_s(const RunContext& context, const std::string& backend) {
  const Declaration& declaration = context.runner().declaration();
  const RunnerCosts costs = context.runner().costs(backend);
  const double each_s = costs.reference_s + 2 * costs.open_s;
  const int count = other_instance_count(declaration);
  const int always = (declaration.generated ? 2 : 0) + (declaration.families.empty() ? 0 : 1);
  const int workers = (count > 0 ? 1 : 0) + awkward_size_count(declaration);
  return std::min(count * each_s, always * each_s + further_s(context.budget())) + workers * costs.worker_s;
}

std::string InstanceChecks::name_of(const Instance& instance) const {
  const Declaration& declaration = context_.runner().declaration();
  if (instance.family > 0)
    return fmt::format("on the family \"{}\"", declaration.families.at(instance.family - 1));
  if (instance.awkward == 0) return "with a second seed";
  if (declaration.awkward_sizes == 1) return "at an awkward size";
  return fmt::format("at an awkward size ({} of {})", instance.awkward, declaration.awkward_sizes);
}

// A reference that fails, as the default's output may at another size, costs only its own check.
void InstanceChecks::add(Group& group, const Instance& instance, bool is_affordable) {
  if (!is_affordable) {
    group.skipped.push_back(name_of(instance) + ": the budget left no time");
    return;
  }
  context_.observer().on_activity("computing the reference " + name_of(instance));
  try {
    context_.runner().compute_reference(context_.deadline().stage, instance);
    group.usable.push_back(instance);
  } catch (const InputError& error) {
    group.skipped.push_back(fmt::format("{}: {}", name_of(instance), shorten(error.what(), 300)));
  }
}

void InstanceChecks::compute_references() {
  const Declaration& declaration = context_.runner().declaration();
  const Budget& budget = context_.budget();
  double spent_s = 0;
  const auto add_in_time = [&](Group& group, const Instance& instance, bool is_first) {
    const double start_s = budget.elapsed_s();
    add(group, instance, is_first || spent_s < further_s(budget));
    if (!is_first) spent_s += budget.elapsed_s() - start_s;
  };
  if (declaration.generated) add(values_, second_seed, true);
  for (int family = 1; std::cmp_less_equal(family, declaration.families.size()); ++family)
    add_in_time(values_, {.seed_offset = 1, .family = family}, family == 1);
  // A reference may need the device to itself.
  context_.runner().retire();
  for (int size = 1; size <= awkward_size_count(declaration); ++size)
    add_in_time(sizes_, {.seed_offset = 2, .awkward = size}, size == 1);
  has_references_ = true;
}

void InstanceChecks::check_on(const Instance& instance, const std::vector<Configuration>& configs) {
  context_.observer().on_activity("checking the finalists " + name_of(instance));
  for (const Configuration& config : configs) {
    if (!context_.stands(config)) continue;
    const Request request{.action = Action::verify, .instance = instance, .config = config, .launches = 1};
    const Reply reply = context_.run(request, context_.deadline());
    if (reply.trial.status == Status::ok) {
      elements_[instance] = reply.buffer_elements;
    } else {
      context_.record_late_failure(reply.trial, name_of(instance));
    }
  }
}

void InstanceChecks::check(const std::vector<Configuration>& configs) {
  if (configs.empty()) return;
  Runner& runner = context_.runner();
  runner.retire();
  if (!has_references_) compute_references();
  runner.retire();
  for (const Instance& instance : values_.usable) check_on(instance, configs);
  // In workers of their own: a plugin may keep what it derived from shapes for the life of its process.
  for (const Instance& instance : sizes_.usable) {
    runner.retire();
    check_on(instance, configs);
  }
  runner.retire();
}

Promise InstanceChecks::values_promise() const {
  const Declaration& declaration = context_.runner().declaration();
  std::vector<std::string> passed;
  std::vector<std::string> families;
  for (const Instance& instance : values_.usable) {
    if (instance.family == 0) passed.push_back(name_of(instance));
    if (instance.family > 0) families.push_back(declaration.families.at(instance.family - 1));
  }
  if (!families.empty()) passed.push_back("on these families: " + join(families, ", "));
  Promise promise =
      promise_for("other values", join(passed, " and "), values_.skipped, "the problem's inputs are fixed");
  // A second seed has the same signs and scales.
  if (promise.established && families.empty()) {
    promise.established = false;
    if (declaration.families.empty())
      promise.detail += ", but the problem names no families with other signs or scales";
  }
  return promise;
}

Promise InstanceChecks::sizes_promise() const {
  // A plugin that generates its inputs need not heed the wish for another size.
  const auto is_another_size = [&](const Instance& instance) {
    return !elements_.contains(second_seed) || elements_.at(instance) != elements_.at(second_seed);
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(sizes_.usable, is_another_size));
  const std::string passed = count == 0 ? "" : "at " + counted(count, "awkward size");
  return promise_for("other sizes", passed, sizes_.skipped, "the problem has this one size");
}

}  // namespace tune
