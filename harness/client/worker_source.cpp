// Supplies workers that have opened the problem.
#include "harness/client/worker_source.hpp"

#include "base/error.hpp"
#include "harness/client/worker_server.hpp"

namespace tune {
namespace {

// Forks share their addresses, so the rounds of the finals no longer average over those. A problem that opens
// sooner than this is better opened again.
constexpr double least_forked_open_s = 0.1;

}  // namespace

WorkerSource::WorkerSource(const ProblemSpec& problem, const Descriptor& references,
                           const WorkerEvents& events, Ledger& ledger)
    : problem_(problem), references_(references), events_(events), ledger_(ledger) {
  open_again();
}

void WorkerSource::open_again() {
  forget();
  const Ledger::Entry entry(ledger_, Expense::problem);
  start_worker_server(problem_, events_);
  const Stopwatch watch;
  auto [worker, reply] =
      start_worker(references_, events_, {.action = Action::open, .problem = problem_}, false);
  first_opening_ = std::move(reply);
  open_s_ = watch.seconds();
  forks_ = open_s_ >= least_forked_open_s && problem_.worker_program.empty();
  if (forks_) {
    parent_ = std::move(worker);
  } else {
    spare_ = {.worker = std::move(worker), .instances = {Instance{}}};
  }
}

bool WorkerSource::open_again_in(ReadyWorker surveyor) {
  Reply reply = surveyor.worker->require({.action = Action::open, .problem = problem_});
  if (reply.declaration.needs_survey) return false;
  forget();
  first_opening_ = std::move(reply);
  spare_ = std::move(surveyor);
  return true;
}

std::unique_ptr<Worker> WorkerSource::start(const Instance& instance) {
  const Ledger::Entry entry(ledger_, Expense::problem);
  const Request open{.action = Action::open, .problem = problem_, .instance = instance};
  return start_worker(references_, events_, open, true).worker;
}

// Null if the plugin does not allow that. The worker that then opens `other` itself finds out why.
std::unique_ptr<Worker> WorkerSource::fork_with(const Instance& other) {
  const auto [entry, is_new] = parents_with_.try_emplace(other);
  std::unique_ptr<Worker>& parent = entry->second;
  if (is_new) parent = Worker::fork(*parent_, references_, events_);
  if (is_new && parent) {
    const Ledger::Entry opening(ledger_, Expense::problem);
    try {
      parent->require({.action = Action::open, .problem = problem_, .instance = other},
                      {.stage = timeout_limit(problem_.timeout_s + 2 * open_s_)});
    } catch (const InputError&) {
      parent.reset();
    }
  }
  std::unique_ptr<Worker> worker = parent ? Worker::fork(*parent, references_, events_) : nullptr;
  if (!worker) parent.reset();
  return worker;
}

ReadyWorker WorkerSource::take(const Instance& instance, const std::optional<Instance>& other) {
  const Ledger::Entry entry(ledger_, Expense::start_up);
  if (!instance.is_default()) return {.worker = start(instance), .instances = {instance}};
  if (spare_.worker) return std::exchange(spare_, {});
  if (forks_ && !parent_) parent_ = start(instance);
  if (forks_ && other) {
    if (auto worker = fork_with(*other))
      return {.worker = std::move(worker), .instances = {instance, *other}};
  }
  if (forks_) {
    if (auto worker = Worker::fork(*parent_, references_, events_))
      return {.worker = std::move(worker), .instances = {instance}};
    forks_ = false;
    parents_with_.clear();
    std::unique_ptr<Worker> parent = std::move(parent_);
    if (parent->is_running()) return {.worker = std::move(parent), .instances = {instance}};
  }
  return {.worker = start(instance), .instances = {instance}};
}

void WorkerSource::forget() {
  spare_ = {};
  parents_with_.clear();
  parent_.reset();
}

}  // namespace tune
