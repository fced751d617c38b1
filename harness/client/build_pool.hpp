// Extra workers that compile configurations while others are being timed.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "harness/client/runner.hpp"

namespace tune {

class BuildPool final : public Builder {
 public:
  // A builder's worker starts with its first configuration.
  BuildPool(ProblemSpec problem, int builders, Deadline deadline);
  BuildPool(const BuildPool&) = delete;
  BuildPool& operator=(const BuildPool&) = delete;
  // Abandons what is being built.
  ~BuildPool() override;

  void submit(const Configuration& config) override;
  // Passes on a builder's InputError, and throws Interrupted.
  std::optional<Trial> take(double seconds) override;

 private:
  void serve();
  std::optional<Configuration> next_job();

  ProblemSpec problem_;
  Deadline deadline_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Configuration> waiting_;
  std::deque<Trial> built_;
  std::exception_ptr error_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace tune
