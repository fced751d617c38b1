// The workers of one problem.
#include "harness/client/worker_pool.hpp"

#include <algorithm>
#include <ranges>

#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

// Each holds a copy of the problem. One on the GPU at a time keeps its free memory and process count true.
constexpr std::ptrdiff_t max_cpu_workers = 6;
constexpr std::ptrdiff_t max_cuda_workers = 1;

Request request_for(Action action, const ProblemSpec& problem, const Configuration& config = {}) {
  Request request;
  request.action = action;
  request.problem = problem;
  request.config = config;
  return request;
}

// compute-sanitizer starts its lines with a row of '=' and opens with its own name.
std::string first_report(const std::string& printed) {
  std::vector<std::string> lines;
  for (const std::string& line : split(printed, '\n')) {
    const std::string_view text =
        trim(std::string_view(line).substr(std::min(line.find_first_not_of('='), line.size())));
    if (line.starts_with("=====") && !text.empty() && text != "COMPUTE-SANITIZER" && lines.size() < 4) {
      lines.emplace_back(text);
    }
  }
  return shorten(join(lines, " "), 600);
}

}  // namespace

WorkerPool::WorkerPool(ProblemSpec problem, WorkerEvents events)
    : problem_(std::move(problem)), events_(std::move(events)), reference_(make_reference_file()) {
  if (problem_.workspace.empty()) problem_.workspace = workspace_.path();
  spare_ = open_worker();
}

std::unique_ptr<Worker> WorkerPool::open_worker() {
  if (spare_) return std::move(spare_);
  const Stopwatch watch;
  auto worker = std::make_unique<Worker>(reference_, events_);
  const Reply reply = worker->require(request_for(Action::open, problem_));
  if (declaration_.variants.empty()) {
    declaration_ = reply.declaration;
    std::erase_if(declaration_.variants, [](const VariantInfo& variant) { return variant.reference_only; });
  }
  keep_statements(reply);
  open_cost_s_ = watch.seconds();
  return worker;
}

void WorkerPool::keep_statements(const Reply& reply) {
  for (const std::string& note : reply.notes) {
    if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(note);
  }
  for (const std::string& step : reply.gate_steps) {
    if (std::ranges::count(gate_steps_, step) == 0) gate_steps_.push_back(step);
  }
  for (const Answer& answer : reply.answers) {
    if (std::ranges::count(answers_, answer.name, &Answer::name) == 0) answers_.push_back(answer);
  }
}

void WorkerPool::compute_reference(const Deadline::Limit& launch) {
  if (reference_cost_s_) return;
  auto worker = open_worker();
  const Stopwatch watch;
  const Reply reply = worker->require(request_for(Action::reference, problem_), {{}, launch, {}});
  keep_statements(reply);
  reference_cost_s_ = watch.seconds();
  if (!reply.spoiled) spare_ = std::move(worker);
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

double WorkerPool::worker_cost_s(const std::string& backend) const {
  const auto attach = start_cost_s_.find(backend);
  // Tearing a context down takes about half as long as setting it up.
  return open_cost_s_ + (attach != start_cost_s_.end() ? 1.5 * attach->second : 0);
}

void WorkerPool::make_room(const std::string& backend) {
  const auto same_backend = [&](const Entry& entry) { return entry.key.backend == backend; };
  if (std::ranges::count_if(workers_, same_backend) <
      (backend == "cuda" ? max_cuda_workers : max_cpu_workers))
    return;
  workers_.erase(std::prev(std::ranges::find_if(workers_ | std::views::reverse, same_backend).base()));
}

Reply WorkerPool::run(const Request& request, const Deadline& deadline) {
  const Configuration key = worker_key(request.config);
  Reply reply;
  if (const auto found = std::ranges::find(workers_, key, &Entry::key); found != workers_.end()) {
    workers_.splice(workers_.begin(), workers_, found);
  } else {
    make_room(key.backend);
    workers_.push_front({key, open_worker()});
    const Stopwatch watch;
    reply = workers_.front().worker->call(request_for(Action::attach, problem_, request.config));
    start_cost_s_[key.backend] = watch.seconds();
  }
  if (reply.trial.status == Status::ok) reply = workers_.front().worker->call(request, deadline);
  if (reply.spoiled) workers_.pop_front();
  keep_statements(reply);
  reply.trial.config = request.config;
  return reply;
}

Trial WorkerPool::run_wrapped(const std::vector<std::string>& wrapper, const Configuration& config,
                              const Deadline& deadline) {
  retire();
  ProblemSpec bare = problem_;
  bare.guards = false;
  bare.method = {.warm_cache = true, .with_transfers = false, .max_memory_bytes = std::nullopt};
  Worker worker(reference_, events_, wrapper);
  worker.require(request_for(Action::open, bare));
  Request request = request_for(Action::verify, bare, config);
  request.launches = 1;
  Trial trial = worker.call(request, deadline).trial;
  trial.config = config;
  const bool clean = worker.quit(30) == 0;
  const std::string report = first_report(worker.printed_head());
  if (trial.status != Status::timeout && !clean && (trial.status == Status::ok || !report.empty())) {
    trial.status = Status::wrong;
    trial.reason = report.empty() ? "it failed without a report" : report;
  }
  return trial;
}

void WorkerPool::toggle_transfers() {
  retire();
  problem_.method.with_transfers = !problem_.method.with_transfers;
}

void WorkerPool::retire() {
  workers_.clear();
  spare_.reset();
}

}  // namespace tune
