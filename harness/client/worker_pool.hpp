// The workers of one problem: started when a configuration needs one, replaced when it cannot be trusted.
#pragma once

#include <list>
#include <set>

#include "base/scratch_folder.hpp"
#include "harness/client/worker.hpp"

namespace tune {

class WorkerPool {
 public:
  // Opens the problem. Throws InputError if it is bad.
  WorkerPool(ProblemSpec problem, WorkerEvents events);

  [[nodiscard]] const ProblemSpec& problem() const { return problem_; }
  [[nodiscard]] const Declaration& declaration() const { return declaration_; }
  // What the plugin has said of the default instance, each once.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] const std::vector<std::string>& gate_steps() const { return gate_steps_; }
  [[nodiscard]] const std::vector<Answer>& answers() const { return answers_; }

  // Does nothing the second time for an instance. `launch` bounds a reference that launches a variant.
  void compute_reference(const Deadline::Limit& launch, const Instance& instance = {});

  // Sends a request to the worker of its configuration. Starting one, or opening the request's instance in
  // it, does not count against `deadline`. The instance's reference must have been computed.
  Reply run(const Request& request, const Deadline& deadline);

  // Runs checked launches in a worker of its own under `wrapper`. If that ends with a status other than 0,
  // the trial is `wrong`, with the wrapper's first lines as its reason.
  Trial run_wrapped(const std::vector<std::string>& wrapper, const Configuration& config,
                    const Deadline& deadline);

  // Retires the workers, and times the next ones' launches the other way.
  void toggle_transfers();

  // Ends all workers, so that the next request gets a fresh one.
  void retire();

  // Configurations with equal keys can share a worker.
  [[nodiscard]] Configuration worker_key(const Configuration& config) const;
  // What starting and ending a worker of this backend last cost, and what the default instance's reference
  // did.
  [[nodiscard]] double worker_cost_s(const std::string& backend) const;
  [[nodiscard]] double reference_cost_s() const { return reference_cost_s_; }
  [[nodiscard]] double open_cost_s() const { return open_cost_s_; }

 private:
  struct Entry {
    std::unique_ptr<Worker> worker;
    std::set<Instance> instances;  // Those that it has opened.
    Configuration key;
  };

  Entry open_worker(const Instance& instance);
  Reply bring_worker_to_front(const Request& request);
  void make_room(const std::string& backend);
  void keep_notes(const Reply& reply);

  ScratchFolder workspace_;
  ProblemSpec problem_;
  WorkerEvents events_;
  Descriptor references_;
  std::set<Instance> with_reference_;
  Declaration declaration_;
  std::vector<std::string> notes_;
  std::vector<std::string> gate_steps_;
  std::vector<Answer> answers_;
  std::optional<Entry> spare_;  // Open, but not yet bound to a backend.
  std::list<Entry> workers_;    // The most recently used first.
  std::map<std::string, double> start_cost_s_;
  double reference_cost_s_ = 0;
  double open_cost_s_ = 0;
};

}  // namespace tune
