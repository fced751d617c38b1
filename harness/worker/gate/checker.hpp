// Judges a launch's outputs with the plugin's check, and tests that check.
#pragma once

#include "harness/worker/abi/host.hpp"

namespace tune {

// Belongs to one instance: an output that was right for its inputs says nothing about another's.
class Checker {
 public:
  // For the current instance.
  explicit Checker(Host& host) : host_(host), problem_(host.instance->problem) {}

  // Judges host.results, and leaves the check's metrics in host.metrics. An output that equals the last one
  // that passed takes over its verdict. Throws Failure.
  void judge();

 private:
  [[nodiscard]] bool passed_before() const;
  void keep_results();

  Host& host_;
  void* problem_;
  bool tested_ = false;                            // An output has passed, and its corruption has not.
  std::map<std::size_t, Allocation> last_passed_;  // By buffer.
  Metrics last_metrics_;
};

// Throws Failure if one of host.results holds NaN, infinity or poison.
void require_results_written(const Host& host);

}  // namespace tune
