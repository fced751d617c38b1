// Judges a launch's outputs.
#include "harness/worker/gate/checker.hpp"

#include "harness/worker/gate/elements.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {

void require_results_written(const Host& host) {
  for (const auto& [id, bytes] : host.results)
    require_written(host.buffers[id].name, host.buffers[id].element, bytes);
}

bool Checker::passed_before() const {
  if (!tested_) return false;
  auto earlier = last_passed_.begin();
  for (const auto& [id, bytes] : host_.results) {
    if (host_memory().first_difference(bytes, (earlier++)->get())) return false;
  }
  return true;
}

void Checker::keep_results() {
  std::size_t next = 0;
  for (const auto& [id, bytes] : host_.results) {
    if (next == last_passed_.size()) last_passed_.push_back(host_memory().allocate(bytes.size()));
    host_memory().copy(last_passed_[next++].get(), bytes);
  }
}

void Checker::judge() {
  // Its results are where the harness can neither compare nor corrupt them.
  if (host_.config.backend == "external") {
    host_.run(Stage::check, host_.plugin.check, problem_);
    return;
  }
  if (!passed_before()) {
    require_results_written(host_);
    Metrics from_launch = std::exchange(host_.metrics, {});
    host_.run(Stage::check, host_.plugin.check, problem_);
    last_metrics_ = host_.metrics;
    keep_results();
    if (!tested_) require_sensitive_check();
    tested_ = true;
    host_.metrics = std::move(from_launch);
  }
  for (const auto& [name, value] : last_metrics_) host_.metrics[name] = value;
}

void Checker::require_sensitive_check() {
  for (const auto& [id, bytes] : host_.results) corrupt(host_.buffers[id].element, bytes);
  try {
    host_.run(Stage::check, host_.plugin.check, problem_);
  } catch (const Failure& failure) {
    if (failure.status == Status::wrong) return;
    throw;
  }
  Failure broken(
      Status::wrong,
      "the plugin's check is broken: it accepts an output whose every element was corrupted on purpose");
  broken.broken_check = true;
  throw broken;  // NOLINT(misc-throw-by-value-catch-by-reference): it needs the field set first.
}

}  // namespace tune
