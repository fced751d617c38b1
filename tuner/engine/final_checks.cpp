// The last step of the gate.
#include "tuner/engine/final_checks.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tune {

std::string find_compute_sanitizer() {
  const char* home = std::getenv("CUDA_HOME");
  const std::string toolkit = home != nullptr ? home : "/usr/local/cuda";
  for (const std::string& program : {std::string("compute-sanitizer"), toolkit + "/bin/compute-sanitizer"}) {
    if (output_of({program, "--version"})) return program;
  }
  throw InputError("--sanitize needs the CUDA Toolkit's compute-sanitizer, on PATH or under CUDA_HOME");
}

void FinalChecks::open_other_problems() {
  if (!others_.empty() || !session_.pool().declaration().generated) return;
  for (const bool awkward : {false, true}) {
    ProblemSpec problem = session_.pool().problem();
    problem.seed += awkward ? 2 : 1;
    problem.awkward = awkward;
    // Only correctness is at stake here, and the awkward size may be a little larger.
    problem.method = {.warm_cache = true, .with_transfers = false, .max_memory_bytes = std::nullopt};
    others_.push_back({awkward ? "at an awkward size" : "with a second seed",
                       std::make_unique<WorkerPool>(problem, session_.progress().worker_events())});
    others_.back().pool->compute_reference(session_.deadline().stage);
  }
}

bool FinalChecks::accept(const Trial& outcome, const std::string& context) {
  if (outcome.status == Status::ok) return true;
  passed_.erase(outcome.config);
  session_.record_late_failure(outcome, context);
  return false;
}

bool FinalChecks::check(const std::vector<Finalist>& finalists) {
  std::vector<Finalist> pending;
  std::ranges::copy_if(finalists, std::back_inserter(pending),
                       [&](const Finalist& finalist) { return !passed_.contains(finalist.config); });
  if (pending.empty()) return true;
  WorkerPool& pool = session_.pool();
  pool.retire();
  for (const Finalist& finalist : pending) {
    session_.progress().doing("checking the finalist " + to_string(finalist.config));
    const Stopwatch watch;
    const Trial outcome = pool.run(make_request(Action::verify, finalist.config, finalist.checked_launches),
                                   session_.deadline())
                              .trial;
    if (!accept(outcome, "in a fresh worker")) continue;
    passed_[finalist.config] = outcome;
    fresh_worker_s_ = std::max(fresh_worker_s_,
                               watch.seconds() - finalist.checked_launches * launch_cost_s(finalist.config));
    if (&finalist == pending.data()) passed_alone_.insert(finalist.config);
  }
  pool.retire();
  const auto survives = [&](const Finalist& finalist) { return passed_.contains(finalist.config); };
  if (std::ranges::any_of(pending, survives)) open_other_problems();
  for (const OtherProblem& other : others_) {
    session_.progress().doing("checking the finalists " + other.description);
    for (const Finalist& finalist : pending) {
      if (!survives(finalist)) continue;
      accept(other.pool->run(make_request(Action::verify, finalist.config, 1), session_.deadline()).trial,
             other.description);
    }
    other.pool->retire();
  }
  return std::ranges::all_of(pending, survives);
}

bool FinalChecks::confirm(const Configuration& config, double spare_s) {
  const int launches = launches_in(spare_s - fresh_worker_s_, launch_cost_s(config), full_checked_launches);
  const bool more = launches > launches_of(config);
  if (!more && passed_alone_.contains(config)) return true;
  session_.progress().doing("checking the winner alone");
  session_.pool().retire();
  const Trial outcome =
      session_.pool()
          .run(make_request(Action::verify, config, more ? launches : 1), session_.deadline())
          .trial;
  if (more) passed_[config] = outcome;
  return accept(outcome, "alone in a fresh worker");
}

bool FinalChecks::sanitize(const Configuration& config) {
  const std::string program = find_compute_sanitizer();
  Deadline deadline = session_.deadline();
  deadline.stage.seconds *= 20;
  deadline.stage.reason = "it took 20 times the --timeout";
  return std::ranges::all_of(std::array{"memcheck", "racecheck", "synccheck"}, [&](const char* tool) {
    session_.progress().doing(fmt::format("running the winner under compute-sanitizer's {}", tool));
    std::vector<std::string> wrapper{program, "--tool", tool, "--error-exitcode", "99", "--print-limit", "1"};
    // Without padding, what lies just past one buffer is the next one.
    if (std::string_view(tool) == "memcheck") wrapper.insert(wrapper.end(), {"--padding", "4096"});
    const Stopwatch watch;
    const Trial outcome = session_.pool().run_wrapped(wrapper, config, deadline);
    session_.pause_budget(watch.seconds());
    return accept(outcome, fmt::format("under compute-sanitizer's {}", tool));
  });
}

}  // namespace tune
