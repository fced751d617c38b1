// The workers of one problem.
#include "harness/client/worker_pool.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/stopwatch.hpp"
#include "harness/client/build_pool.hpp"
#include "harness/client/plugins.hpp"
#include "harness/client/sanitizer.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

// Each holds a copy of the problem.
constexpr std::ptrdiff_t max_workers_of_backend = 6;

// A plugin's reference was written for its usual inputs, and may never end on others. It gets this many times
// what those took, and this much more.
constexpr double other_reference_factor = 20;
constexpr double other_reference_allowance_s = 5;

// What an external program does to its files or its build bears on every trial, so there it ends the run.
Reply call_for_trial(Worker& worker, const Request& request, const Deadline& deadline) {
  try {
    return worker.call(request, deadline);
  } catch (const InputError& error) {
    if (backend_traits(request.config.backend).runs_outside_worker) throw;
    return {.bad_input = error.what(),
            .trial = {.status = Status::invalid, .reason = error.what()},
            .needs_restart = true};
  }
}

}  // namespace

WorkerPool::WorkerPool(ProblemSpec problem, WorkerEvents events)
    : problem_(std::move(problem)), events_(std::move(events)), references_(make_reference_file()) {
  if (problem_.workspace.empty()) problem_.workspace = workspace_.path();
  spare_ = open_worker({});
}

WorkerPool::Entry WorkerPool::open_worker(const Instance& instance) {
  std::optional<Entry> spare = std::exchange(spare_, std::nullopt);
  if (spare && spare->instances.contains(instance)) return std::move(*spare);
  spare.reset();
  const Stopwatch watch;
  const bool has_opened =
      instance.is_default() ? !declaration_.variants.empty() : with_reference_.contains(instance);
  auto [worker, reply] = start_worker(
      references_, events_, {.action = Action::open, .problem = problem_, .instance = instance}, has_opened);
  Entry entry{.worker = std::move(worker), .instances = {instance}};
  if (!instance.is_default()) return entry;
  if (declaration_.variants.empty()) {
    declaration_ = reply.declaration;
    all_variants_ = declaration_.variants;
    std::erase_if(declaration_.variants, [](const VariantInfo& variant) { return variant.reference_only; });
  }
  keep_notes(reply);
  open_cost_s_ = watch.seconds();
  return entry;
}

void WorkerPool::keep_notes(const Reply& reply) {
  append_new(notes_, reply.notes);
  append_new(gate_steps_, reply.gate_steps);
  append_new(answers_, reply.answers, &Answer::name);
}

Deadline WorkerPool::reference_deadline(const Deadline::Limit& launch, const Instance& instance) const {
  if (instance.is_default()) return {.launch = launch};
  const double seconds =
      other_reference_factor * (reference_cost_s_ + open_cost_s_) + other_reference_allowance_s;
  return {.launch = launch,
          .request = {.seconds = seconds, .reason = "it took far longer than on the problem's own values"}};
}

// One worker computes them all, since starting it can cost more than they do.
void WorkerPool::compute_family_reference(const Deadline::Limit& launch, const Instance& instance) {
  std::unique_ptr<Worker> worker = std::move(family_worker_);
  if (!worker) worker = std::make_unique<Worker>(references_, events_);
  worker->require({.action = Action::open, .problem = problem_, .instance = instance});
  const Reply reply = worker->call({.action = Action::reference, .problem = problem_, .instance = instance},
                                   reference_deadline(launch, instance));
  if (reply.trial.status != Status::ok) throw InputError("its reference failed: {}", reply.trial.reason);
  with_reference_.insert(instance);
  family_worker_ = std::move(worker);
}

void WorkerPool::compute_reference(const Deadline::Limit& launch, const Instance& instance) {
  if (with_reference_.contains(instance)) return;
  if (instance.family > 0) {
    compute_family_reference(launch, instance);
    return;
  }
  Entry entry = open_worker(instance);
  const Stopwatch watch;
  const Request request{.action = Action::reference, .problem = problem_, .instance = instance};
  const Reply reply = entry.worker->require(request, reference_deadline(launch, instance));
  with_reference_.insert(instance);
  if (instance.is_default()) {
    keep_notes(reply);
    reference_cost_s_ = watch.seconds();
  }
  if (!reply.needs_restart) spare_ = std::move(entry);
}

Configuration WorkerPool::worker_key(const Configuration& config) const {
  Configuration key{config.backend, "", {}};
  for (const VariantInfo& variant : declaration_.variants) {
    if (variant.backend != config.backend || variant.name != config.variant) continue;
    for (const Parameter& parameter : variant.parameters) {
      const auto value = config.parameters.find(parameter.name);
      if (parameter.per_process && value != config.parameters.end()) key.parameters.insert(*value);
    }
  }
  return key;
}

RunnerCosts WorkerPool::costs(const std::string& backend) const {
  RunnerCosts costs{.open_s = open_cost_s_, .reference_s = reference_cost_s_, .worker_s = open_cost_s_};
  // Tearing a context down takes about half as long as setting it up.
  if (start_cost_s_.contains(backend)) costs.worker_s += 1.5 * start_cost_s_.at(backend);
  return costs;
}

std::unique_ptr<Builder> WorkerPool::start_builder(int workers, const Deadline& deadline) {
  return std::make_unique<BuildPool>(problem_, workers, deadline);
}

std::optional<Ceilings> WorkerPool::measure_cpu_ceilings() {
  return probe_cpu_ceilings();
}

void WorkerPool::make_room(const std::string& backend) {
  // One worker on a GPU keeps its free memory and its count of processes true.
  const std::ptrdiff_t limit = backend_traits(backend).must_run_alone ? 1 : max_workers_of_backend;
  const auto same_backend = [&](const Entry& entry) { return entry.key.backend == backend; };
  if (std::ranges::count_if(workers_, same_backend) < limit) return;
  const auto least_recent = std::ranges::find_if(workers_ | std::views::reverse, same_backend);
  workers_.erase(std::prev(least_recent.base()));
}

// The instance has opened in a worker of its own before, so a refusal here is no fault of the input.
Reply WorkerPool::open_another(Entry& entry, const Instance& instance, const Deadline& deadline) {
  if (entry.instances.contains(instance)) return {};
  // The first opening may hold a lock that this one waits for.
  Deadline limits{.stage = deadline.stage};
  limits.stage.seconds += 2 * open_cost_s_;
  Reply reply;
  try {
    reply = entry.worker->call({.action = Action::open, .problem = problem_, .instance = instance}, limits);
  } catch (const InputError& error) {
    reply = {.trial = {.status = Status::invalid, .reason = error.what()}, .needs_restart = true};
  }
  // A worker holds one family at a time.
  if (instance.family > 0)
    std::erase_if(entry.instances, [](const Instance& held) { return held.family > 0; });
  entry.instances.insert(instance);
  return reply;
}

// Starts one or opens the instance, as needed. The reply tells whether that went well.
Reply WorkerPool::bring_worker_to_front(const Request& request, const Deadline& deadline) {
  const Configuration key = worker_key(request.config);
  if (const auto found = std::ranges::find(workers_, key, &Entry::key); found != workers_.end()) {
    workers_.splice(workers_.begin(), workers_, found);
    return open_another(*found, request.instance, deadline);
  }
  make_room(key.backend);
  Entry& entry = workers_.emplace_front(open_worker(request.instance));
  entry.key = key;
  const Stopwatch watch;
  Reply reply =
      entry.worker->call({.action = Action::attach, .instance = request.instance, .config = request.config});
  if (request.instance.is_default()) start_cost_s_[key.backend] = watch.seconds();
  return reply;
}

Reply WorkerPool::run(const Request& request, const Deadline& deadline) {
  Reply reply = bring_worker_to_front(request, deadline);
  const std::optional<Instance>& other = request.other_values;
  const bool plugin_makes_other =
      other && (other->change == ValueChange::none || request.other_outputs == OtherOutputs::checked);
  if (reply.trial.status == Status::ok && plugin_makes_other) {
    reply = open_another(workers_.front(), *other, deadline);
    reply.on_other_values = reply.trial.status != Status::ok;
  }
  if (reply.trial.status == Status::ok) reply = call_for_trial(*workers_.front().worker, request, deadline);
  if (workers_.front().number == 0) workers_.front().number = ++numbered_workers_;
  reply.worker_number = workers_.front().number;
  if (reply.needs_restart) workers_.pop_front();
  if (request.instance.is_default()) keep_notes(reply);
  reply.trial.config = request.config;
  return reply;
}

SanitizerVerdict WorkerPool::sanitize(const SanitizerJob& job) {
  retire();
  return run_sanitizer(job, problem_, with_reference_, references_, events_);
}

void WorkerPool::retire_worker_of(const Configuration& config) {
  const Configuration key = worker_key(config);
  workers_.remove_if([&](const Entry& entry) { return entry.key == key; });
}

void WorkerPool::toggle_transfers() {
  retire();
  problem_.method.with_transfers = !problem_.method.with_transfers;
}

void WorkerPool::retire() {
  workers_.clear();
  spare_.reset();
  family_worker_.reset();
}

}  // namespace tune
