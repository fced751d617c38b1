// Runs the trials of one open problem on one backend.
#pragma once

#include <set>

#include "harness/worker/gate/failure.hpp"
#include "harness/worker/gate/gate.hpp"

namespace tune {

// Of host.config. Throws Failure.
std::int32_t variant_index(const Host& host);

class TrialRunner {
 public:
  TrialRunner(Host& host, Announce announce) : host_(host), announce_(std::move(announce)) {}

  // Drops the buffers of the problem before. A job's parts have no reference, and so are not `checked`.
  void set_problem(void* problem, bool checked);

  // Serves attach, screen, verify, sample, energy and profile. A configuration's failure goes into the reply.
  void serve(const Request& request, Reply& reply);

  // For a job or a reference: prepares host.config and launches it once. Throws Failure.
  void launch_part(Trial& total);

 private:
  void drop_storage();
  void attach();
  void prepare();
  void perform(const Request& request, Reply& reply);
  void screen(const Request& request, Reply& reply);
  void verify(int launches, Trial& trial);
  void sample(const Request& request, Trial& trial);
  void measure_power(Trial& trial);
  void profile(Reply& reply);
  void record_failure(const Failure& failure, Reply& reply);
  void look_for_lost_context(Reply& reply);
  void release(Reply& reply);

  Host& host_;
  Announce announce_;
  void* problem_ = nullptr;
  std::unique_ptr<Backend> backend_;
  Telemetry telemetry_;
  std::set<std::string> started_variants_;
  std::unique_ptr<Storage> storage_;
  std::unique_ptr<Checker> checker_;
  std::unique_ptr<Gate> gate_;
};

}  // namespace tune
