// Answers a client's requests, one at a time.
#pragma once

#include "base/stopwatch.hpp"
#include "harness/worker/gate/trial_runner.hpp"

namespace tune {

class Service {
 public:
  // `send` passes on the replies that come before an answer.
  explicit Service(std::function<void(const Reply&)> send) : send_(std::move(send)) {}

  Reply answer(const Request& request);

 private:
  void dispatch(const Request& request, Reply& reply);
  void load(const std::string& path);
  PluginInfo describe();
  void open(const ProblemSpec& problem);
  void compute_reference(Reply& reply);
  void build(const Configuration& config, Trial& trial);
  void run_job(const Request& request, Trial& total);
  void announce(const char* stage);

  std::function<void(const Reply&)> send_;
  std::unique_ptr<Host> host_;
  std::unique_ptr<TrialRunner> runner_;
  void* problem_ = nullptr;
  std::string announced_;
  Stopwatch since_announced_;
};

}  // namespace tune
