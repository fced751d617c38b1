// One prepared configuration, launched behind the correctness gate.
#include "harness/worker/gate/gate.hpp"

#include "harness/worker/gate/failure.hpp"

namespace tune {

Gate::Gate(Host& host, Checker* checker, const Telemetry& telemetry, Announce announce)
    : host_(host),
      storage_(*host.storage),
      backend_(storage_.backend()),
      checker_(checker),
      announce_(std::move(announce)),
      footprint_(storage_, telemetry) {}

Gate::~Gate() {
  if (prepared_ && host_.plugin.release != nullptr) {
    const auto watch = footprint_.watch();
    host_.plugin.release(*prepared_);
  }
  storage_.release_allocations();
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
  storage_.for_each([](Buffer& buffer, const BufferSpec& spec) {
    if (spec.access == TUNE_IN) buffer.restore();
  });
}

void Gate::reset_buffers(bool poison) {
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    if (spec.access == TUNE_IN_OUT) buffer.restore();
    if (poison && (spec.access == TUNE_OUT || spec.access == TUNE_SCRATCH)) buffer.poison();
  });
}

void Gate::flush_cache() {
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
  storage_.for_each([&](Buffer& buffer, const BufferSpec& spec) {
    const bool is_off_stream = backend_.is_device() && spec.place == TUNE_HOST;
    if (spec.is_result() && is_off_stream == off_stream) buffer.snapshot();
  });
}

double Gate::launch(bool checked) {
  // Before the flush, so that the client has gone back to sleep when the clock starts.
  announce_("launch");
  reset_buffers(checked);
  // The first launch is a warm-up. It counts as a time only where it is too long for a cache to matter.
  if (!host_.problem.method.warm_cache && last_time_ms_) flush_cache();
  host_.steps.clear();
  host_.reported.reset();
  backend_.start_clock();
  enqueue();
  const std::vector<double> marks = backend_.stop_clock([&] {
    if (checked) snapshot(false);
  });
  if (checked) snapshot(true);
  const double measured_ms = host_.reported ? host_.reported->time_ms : marks.back();
  // A launch too short for the clock still took time, and logarithms are taken of it.
  const double time_ms = std::max(measured_ms, 1e-6);
  last_time_ms_ = time_ms;
  if (!backend_.synchronize()) left_work_running_ = true;
  steps_ms_.clear();
  for (std::size_t i = 0; i < host_.steps.size(); ++i) steps_ms_[host_.steps[i]] += marks[i + 1] - marks[i];
  if (host_.reported) footprint_.raise_peak(host_.reported->peak_bytes);
  footprint_.after_launch(checked);
  return time_ms;
}

double Gate::timed_launch() {
  return launch(false);
}

double Gate::checked_launch() {
  const double time_ms = launch(true);
  announce_("check");
  storage_.for_each([](Buffer& buffer, const BufferSpec&) { buffer.inspect(); });
  host_.results.clear();
  for (std::size_t id = 0; id < host_.instance->buffers.size(); ++id) {
    if (host_.instance->buffers[id].is_result()) host_.results[id] = storage_.declared(id).fetch();
  }
  if (checker_ != nullptr) {
    checker_->judge();
  } else {
    require_results_written(host_);
  }
  return time_ms;
}

void Gate::watched_launch(const std::function<void(const std::function<void()>&)>& watch) {
  announce_("launch");
  reset_buffers(false);
  if (!host_.problem.method.warm_cache) flush_cache();
  backend_.start_clock();
  watch([&] { enqueue(); });
  backend_.stop_clock([] {});
}

void Gate::burst(std::size_t launches) {
  for (std::size_t i = 0; i < launches; ++i) {
    reset_buffers(false);
    enqueue();
  }
  backend_.read_errors();
  backend_.synchronize();
}

}  // namespace tune
