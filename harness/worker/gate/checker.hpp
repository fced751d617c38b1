// Judges a launch's outputs with the plugin's check, and tests that check.
#pragma once

#include "harness/worker/abi/host.hpp"

namespace tune {

class Checker {
 public:
  Checker(Host& host, void* problem) : host_(host), problem_(problem) {}

  // Judges host.results and leaves the check's metrics in host.metrics. Throws Failure.
  void judge();

 private:
  [[nodiscard]] bool passed_before() const;
  void keep_results();
  void require_sensitive_check();

  Host& host_;
  void* problem_;
  bool tested_ = false;  // An output has passed, and its corruption has not.
  std::vector<Allocation> last_passed_;
  Metrics last_metrics_;
};

// Throws Failure if one of host.results holds NaN, infinity or poison.
void require_results_written(const Host& host);

}  // namespace tune
