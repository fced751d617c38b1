// One prepared configuration, launched behind the correctness gate.
#include "harness/worker/gate/gate.hpp"

#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "harness/worker/gate/failure.hpp"
#include "harness/worker/gate/output_distance.hpp"

namespace tune {
namespace {

// What a timed launch spends on its check, on average and at most.
constexpr double affordable_check_s = 0.005;
// After so many differing outputs have passed the check, their scatter is taken as known.
constexpr int passes_to_learn_scatter = 4;
constexpr double scatter_margin = 2;
// What a launch does before it names a step belongs to that step, unless it is more than this share of it
// all.
constexpr double negligible_lead_share = 0.1;
constexpr double negligible_lead_ms = 0.01;

// `marks` has the time of each step's start, and then that of the stop.
Metrics step_times(const std::vector<std::string>& steps, const std::vector<double>& marks) {
  Metrics times_ms;
  if (steps.empty()) return times_ms;
  for (std::size_t i = 0; i < steps.size(); ++i) times_ms[steps[i]] += marks[i + 1] - marks[i];
  const bool is_long = marks.front() > negligible_lead_share * marks.back() + negligible_lead_ms;
  times_ms[is_long ? "before " + steps.front() : steps.front()] += marks.front();
  return times_ms;
}

}  // namespace

Gate::Gate(Host& host, Checker* checker, const Telemetry& telemetry, Announce announce)
    : host_(host),
      storage_(*host.storage),
      backend_(storage_.backend()),
      checker_(checker),
      telemetry_(telemetry),
      announce_(std::move(announce)),
      footprint_(storage_, telemetry) {}

Gate::~Gate() {
  if (prepared_ && host_.plugin.release != nullptr) {
    const auto watch = footprint_.watch();
    host_.plugin.release(*prepared_);
  }
  host_.partial_results.clear();
  storage_.release_allocations();
  backend_.restore_settings();
}

void Gate::prepare(std::int32_t variant) {
  // Work done here on the inputs' values would escape the clock, so here they have none.
  storage_.for_each([](Buffer& buffer, const BufferSpec& spec) {
    if (spec.is_read()) buffer.poison();
  });
  storage_.backend().memory(TUNE_DEVICE).wait();
  {
    const auto watch = footprint_.watch();
    void* prepared = nullptr;
    host_.run(PluginStage::prepare, host_.plugin.prepare, host_.instance->problem, variant, &prepared);
    prepared_ = prepared;
  }
  backend_.read_errors();
  if (backend_.is_device()) backend_.synchronize();
  storage_.require_room(footprint_.peak_bytes());
}

void Gate::reset_buffers(ValueSet set) {
  const bool keeps_inputs = inputs_hold_own_values_ && set == ValueSet::own;
  storage_.select_values(set);
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    if (spec.access == TUNE_IN_OUT || (spec.access == TUNE_IN && !keeps_inputs)) buffer.restore();
    if (spec.access == TUNE_OUT || spec.access == TUNE_SCRATCH) buffer.poison();
  });
  inputs_hold_own_values_ = set == ValueSet::own;
  if (host_.plugin.reset == nullptr) return;
  const auto watch = footprint_.watch();
  host_.run(PluginStage::launch, host_.plugin.reset, prepared_.value_or(nullptr));
}

void Gate::collect(bool is_final) {
  if (host_.plugin.collect == nullptr) return;
  const auto watch = footprint_.watch();
  host_.run(PluginStage::launch, host_.plugin.collect, prepared_.value_or(nullptr), is_final ? 1 : 0);
}

void Gate::reset_cache(bool flushes) {
  backend_.unpin_cache();
  if (!flushes) return;
  std::vector<ConstBytes> regions;
  storage_.for_each([&](Buffer& buffer, const BufferSpec&) { regions.emplace_back(buffer.data()); });
  backend_.flush_cache(regions);
}

void Gate::begin_step(const char* name) {
  if (!host_.records_steps) return;
  host_.steps.emplace_back(name);
  backend_.mark();
}

void Gate::enqueue() {
  const bool transfers = host_.problem.method.with_transfers && backend_.is_device();
  if (transfers) {
    begin_step("upload");
    storage_.for_each([](Buffer& buffer, const BufferSpec&) { buffer.upload(); });
    begin_step("launch");
  }
  {
    const auto watch = footprint_.watch();
    host_.run(PluginStage::launch, host_.plugin.launch, prepared_.value_or(nullptr));
  }
  if (transfers) {
    begin_step("download");
    storage_.for_each([](Buffer& buffer, const BufferSpec&) { buffer.download(); });
  }
}

// A device's stream does not order what happens to pageable memory, so those results are taken separately,
// once it has ended.
void Gate::snapshot(bool off_stream) {
  if (!off_stream) {
    collect(false);
    for (const PartialResults& partials : host_.partial_results)
      reduce_partial_results(partials, backend_.memory(TUNE_DEVICE));
  }
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    const bool is_off_stream = backend_.is_device() && spec.place == TUNE_HOST;
    if (spec.is_result() && is_off_stream == off_stream) buffer.snapshot();
  });
}

void Gate::inspect() {
  announce_("check");
  storage_.for_each([](Buffer& buffer, const BufferSpec&) { buffer.queue_inspection(); });
  bool has_difference = false;
  for (const tune_place place : {TUNE_DEVICE, TUNE_PINNED, TUNE_HOST})
    has_difference = backend_.memory(place).found_difference() || has_difference;
  if (!has_difference) return;
  storage_.for_each([](Buffer& buffer, const BufferSpec&) { buffer.inspect(); });
  throw Failure::needing_restart(Status::wrong,
                                 "a buffer was still being written after the launch had ended");
}

double Gate::time_launch() {
  backend_.start_clock();
  enqueue();
  const std::vector<double> marks = backend_.stop_clock([&] { snapshot(false); });
  snapshot(true);
  steps_ms_ = step_times(host_.steps, marks);
  const double measured_ms = host_.reported ? host_.reported->time_ms : marks.back();
  // A launch too short for the clock still took time, and logarithms are taken of it.
  const double time_ms = std::max(measured_ms, 1e-6);
  if (!is_on_other_values_) last_time_ms_ = time_ms;
  return time_ms;
}

double Gate::time_span() {
  const double span_ms = backend_.device_timer()->span_ms([&] { enqueue(); }, last_time_ms_.value_or(0));
  snapshot(false);
  snapshot(true);
  return span_ms;
}

double Gate::launch(ValueSet set, bool flushes, ClockKind clock) {
  is_on_other_values_ = set == ValueSet::other;
  // Before the flush, so that the client has gone back to sleep when the clock starts.
  announce_(is_on_other_values_ ? other_values_stage.data() : "launch");
  reset_buffers(set);
  reset_cache(flushes);
  host_.steps.clear();
  host_.reported.reset();
  host_.pooled_memory.reset();
  host_.parts_ms.clear();
  const double time_ms = clock == ClockKind::device ? time_span() : time_launch();
  if (watches_) disturbance_ = backend_.disturbance(telemetry_);
  if (!backend_.synchronize()) left_work_running_ = true;
  collect(true);
  if (host_.reported) footprint_.raise_peak(host_.reported->peak_bytes);
  footprint_.after_launch(host_.pooled_memory);
  inspect();
  is_on_other_values_ = false;
  return time_ms;
}

double Gate::launch_on_own_values(ClockKind clock) {
  // The time of a first launch never counts.
  return launch(ValueSet::own, flushes_ && last_time_ms_ && !host_.problem.method.warm_cache, clock);
}

std::map<std::size_t, std::string> Gate::output_hashes() {
  std::map<std::size_t, std::string> hashes;
  for (std::size_t id = 0; id < host_.instance->buffers.size(); ++id) {
    if (host_.instance->buffers[id].is_result()) hashes[id] = storage_.declared(id).hash();
  }
  return hashes;
}

std::string Gate::outputs_hash() {
  std::string all;
  for (const auto& [id, hash] : output_hashes()) all += hash;
  return hash_bytes(all);
}

void Gate::fetch_results() {
  host_.results.clear();
  for (std::size_t id = 0; id < host_.instance->buffers.size(); ++id) {
    if (host_.instance->buffers[id].is_result()) host_.results[id] = storage_.declared(id).fetch();
  }
}

bool Gate::equals_known_good(ValueSet set) {
  bool has_result = false;
  bool all_equal = true;
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    if (!spec.is_result()) return;
    has_result = true;
    all_equal = all_equal && buffer.equals_known_good(set);
  });
  return has_result && all_equal;
}

// As the checker's, but without a copy to the host where the device can tell.
double Gate::distance_from_passed(const Checker& checker, ValueSet set) {
  std::optional<double> largest;
  bool device_can_tell = true;
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    if (!spec.is_result() || !device_can_tell) return;
    const std::optional<double> distance = buffer.distance_from_known_good(set);
    device_can_tell = distance.has_value();
    largest =
        std::max(largest, std::optional(distance > 0 ? *distance / rounding_allowance(spec.element) : 0));
  });
  if (device_can_tell && largest) return *largest;
  fetch_results();
  return checker.distance_from_passed();
}

void Gate::keep_as_known_good() {
  storage_.for_each([](Buffer& buffer, const BufferSpec& spec) {
    if (spec.is_result()) buffer.keep_as_known_good();
  });
}

// They take over the verdict of those that passed last if they differ only by rounding, and by about as much
// as this configuration's passing outputs have before.
void Gate::judge_new_outputs(Checker& checker, ValueSet set, const std::string& hash, bool may_skip) {
  Scatter& scatter = scatter_.at(static_cast<std::size_t>(set));
  const double distance = distance_from_passed(checker, set);
  if (scatter.passed >= passes_to_learn_scatter &&
      distance <= std::min(1.0, scatter_margin * scatter.largest)) {
    checker.repeat_metrics();
    return;
  }
  if (may_skip && random_.unit() * checker.check_s() > affordable_check_s) return;
  fetch_results();
  checker.check(hash);
  checking_s_ += checker.check_s();
  // The first is measured against another configuration's outputs.
  ++scatter.passed;
  if (scatter.passed > 1 && distance <= 1) scatter.largest = std::max(scatter.largest, distance);
  keep_as_known_good();
}

// Outputs take over the verdict of any that have passed and that they equal.
void Gate::judge(Checker& checker, ValueSet set, bool may_skip) {
  const Stopwatch watch;
  has_repeated_outputs_ = true;
  if (equals_known_good(set)) {
    checker.repeat_metrics();
  } else if (const std::string hash = outputs_hash(); checker.has_passed(hash)) {
    checker.repeat_verdict(hash);
    keep_as_known_good();
  } else {
    has_repeated_outputs_ = false;
    judge_new_outputs(checker, set, hash, may_skip);
  }
  judging_s_ += watch.seconds();
}

double Gate::checked_launch() {
  const double time_ms = launch_on_own_values();
  if (checker_ != nullptr) {
    judge(*checker_, ValueSet::own, false);
  } else {
    fetch_results();
    require_results_written(host_);
  }
  return time_ms;
}

double Gate::timed_launch() {
  const double time_ms = launch_on_own_values();
  judge(*checker_, ValueSet::own, true);
  return time_ms;
}

double Gate::span_launch(bool checked) {
  const double span_ms = launch_on_own_values(ClockKind::device);
  judge(*checker_, ValueSet::own, !checked);
  return span_ms;
}

double Gate::launch_on_other_values() {
  return launch(ValueSet::other, false);
}

double Gate::cold_launch_on_other_values() {
  return launch(ValueSet::other, true);
}

void Gate::check_other_outputs(Checker& checker) {
  const Metrics of_own_values = host_.metrics;
  judge(checker, ValueSet::other, false);
  host_.metrics = of_own_values;
}

void Gate::require_other_outputs_differ() {
  const bool have_stayed =
      checker_->has_passed(outputs_hash()) || distance_from_passed(*checker_, ValueSet::own) <= 1;
  if (have_stayed) throw Failure(Status::wrong, "its outputs stayed as they were");
}

void Gate::watched_launch(const std::function<void(const std::function<void()>&)>& watch) {
  announce_("launch");
  reset_buffers(ValueSet::own);
  reset_cache(!host_.problem.method.warm_cache);
  backend_.start_clock();
  watch([&] { enqueue(); });
  backend_.stop_clock([] {});
}

void Gate::burst(std::size_t launches, bool alternates) {
  is_on_other_values_ = alternates;
  announce_(alternates ? other_values_stage.data() : "launch");
  for (std::size_t left = launches; left > 0; --left) {
    reset_buffers(alternates && left % 2 == 0 ? ValueSet::other : ValueSet::own);
    enqueue();
  }
  snapshot(false);
  backend_.read_errors();
  backend_.synchronize();
  is_on_other_values_ = false;
}

void Gate::check_burst() {
  snapshot(true);
  collect(true);
  inspect();
  judge(*checker_, ValueSet::own, false);
}

void Gate::empty_burst(std::size_t launches, bool alternates) {
  announce_("check");
  for (std::size_t left = launches; left > 0; --left)
    reset_buffers(alternates && left % 2 == 0 ? ValueSet::other : ValueSet::own);
  snapshot(false);
  backend_.synchronize();
}

}  // namespace tune
