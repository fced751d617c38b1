// Judges a launch's outputs.
#include "harness/worker/gate/checker.hpp"

#include "harness/worker/gate/elements.hpp"
#include "harness/worker/gate/failure.hpp"
#include "harness/worker/gate/self_test.hpp"
#include "results/records/backends.hpp"

namespace tune {

void require_results_written(const Host& host) {
  for (const auto& [id, bytes] : host.results) {
    const BufferSpec& spec = host.instance->buffers[id];
    require_written(spec.name, spec.element, bytes);
  }
}

bool Checker::passed_before() const {
  if (!tested_) return false;
  return std::ranges::all_of(host_.results, [&](const auto& result) {
    const auto& [id, bytes] = result;
    return !host_memory().first_difference(bytes, last_passed_.at(id).get());
  });
}

void Checker::keep_results() {
  for (const auto& [id, bytes] : host_.results) {
    if (!last_passed_.contains(id)) last_passed_.emplace(id, host_memory().allocate(bytes.size()));
    host_memory().copy(last_passed_.at(id).get(), bytes);
  }
}

void Checker::judge() {
  // Its results are where the harness can neither compare nor corrupt them.
  if (backend_traits(host_.config.backend).runs_outside_worker) {
    host_.run(PluginStage::check, host_.plugin.check, problem_);
    return;
  }
  if (!passed_before()) {
    require_results_written(host_);
    Metrics from_launch = std::exchange(host_.metrics, {});
    host_.run(PluginStage::check, host_.plugin.check, problem_);
    last_metrics_ = host_.metrics;
    keep_results();
    if (!tested_) test_check(host_, problem_, {}, 0);
    tested_ = true;
    host_.metrics = std::move(from_launch);
  }
  for (const auto& [name, value] : last_metrics_) host_.metrics[name] = value;
}

}  // namespace tune
