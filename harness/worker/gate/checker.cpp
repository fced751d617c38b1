// Judges a launch's outputs.
#include "harness/worker/gate/checker.hpp"

#include <cmath>

#include "base/stopwatch.hpp"
#include "harness/worker/gate/elements.hpp"
#include "harness/worker/gate/failure.hpp"
#include "harness/worker/gate/output_distance.hpp"

namespace tune {
namespace {

// While one lives, the plugin's calls concern this instance.
class CurrentInstance {
 public:
  CurrentInstance(Host& host, OpenInstance& instance)
      : host_(host), before_(std::exchange(host.instance, &instance)) {}
  CurrentInstance(const CurrentInstance&) = delete;
  CurrentInstance& operator=(const CurrentInstance&) = delete;
  ~CurrentInstance() { host_.instance = before_; }

 private:
  Host& host_;
  OpenInstance* before_;
};

}  // namespace

void require_results_written(const Host& host) {
  for (const auto& [id, bytes] : host.results) {
    const BufferSpec& spec = host.instance->buffers[id];
    if ((spec.flags & TUNE_MAY_BE_NON_FINITE) == 0) require_written(spec.name, spec.element, bytes);
  }
}

double Checker::distance_from_passed() const {
  if (last_passed_.empty()) return HUGE_VAL;
  double largest = 0;
  for (const auto& [id, bytes] : host_.results) {
    const tune_element element = instance_.buffers[id].element;
    const double allowance = rounding_allowance(element);
    const double distance =
        rounding_distance(element, bytes, {last_passed_.at(id).get(), bytes.size()}, allowance);
    if (std::isinf(distance)) return distance;
    if (distance > 0) largest = std::max(largest, distance / allowance);
  }
  return largest;
}

void Checker::keep_results() {
  for (const auto& [id, bytes] : host_.results) {
    if (!last_passed_.contains(id)) last_passed_.emplace(id, host_memory().allocate(bytes.size()));
    host_memory().copy(last_passed_.at(id).get(), bytes);
  }
}

void Checker::check(const std::string& hash) {
  const CurrentInstance current(host_, instance_);
  const Stopwatch watch;
  require_results_written(host_);
  Metrics from_launch = std::exchange(host_.metrics, {});
  host_.run(PluginStage::check, host_.plugin.check, instance_.problem);
  last_metrics_ = std::exchange(host_.metrics, std::move(from_launch));
  repeat_metrics();
  keep_results();
  check_s_ = watch.seconds();
  if (host_.results.empty()) return;
  host_.passed_outputs[{instance_.id, hash}] = last_metrics_;
  host_.newly_passed.push_back({.instance = instance_.id, .hash = hash, .metrics = last_metrics_});
}

bool Checker::has_passed(const std::string& hash) const {
  return host_.passed_outputs.contains({instance_.id, hash});
}

void Checker::repeat_verdict(const std::string& hash) {
  last_metrics_ = host_.passed_outputs.at({instance_.id, hash});
  repeat_metrics();
}

void Checker::repeat_metrics() {
  for (const auto& [name, value] : last_metrics_) host_.metrics[name] = value;
}

std::vector<std::string> Checker::test(const SelfTestScope& scope) {
  return test_check(host_, instance_.problem, scope);
}

}  // namespace tune
