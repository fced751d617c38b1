// Follows one configuration's memory.
#include "harness/worker/memory/footprint.hpp"

#include <fmt/core.h>

#include "base/units.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {
namespace {

// The driver hands out memory in pages of 2 MiB and loads code on first use, so smaller changes in what it
// reports as free say nothing about the plugin.
constexpr std::int64_t driver_slack_bytes = 64 << 20;
constexpr std::int64_t driver_page_bytes = 2 << 20;

constexpr std::int64_t least_leak_bytes = 4 << 10;
// A pool stops growing, and a leak does not. It gets this many launches to stop, or fewer if they are slow or
// take much.
constexpr int patient_launches = 256;
constexpr int slow_launches = 16;
constexpr double leak_patience_s = 2;
constexpr int greedy_launches = 3;
constexpr std::int64_t leak_patience_bytes = std::int64_t{2} << 30;

// Asking the driver is slow, so after the first launches it is done only at intervals.
constexpr int first_launches = 3;
constexpr int driver_interval = 16;

}  // namespace

Footprint::Footprint(const Storage& storage, const Telemetry& telemetry)
    : storage_(storage), telemetry_(telemetry), owned_at_start_(meter::owned()) {
  meter::restart();
  if (storage.backend().is_device()) free_at_start_ = free_device_bytes();
}

meter::Watch Footprint::watch() const {
  return meter::Watch(storage_.backend().is_device() ? meter::Source::device : meter::Source::heap);
}

// As if the gate had made no copies since the buffers were set up.
std::int64_t Footprint::free_device_bytes() const {
  return static_cast<std::int64_t>(storage_.backend().free_bytes() + storage_.spare_bytes());
}

// Finds what the driver API, or a library with a CUDA runtime of its own, has taken.
void Footprint::ask_driver() {
  std::int64_t slack = driver_slack_bytes;
  storage_.for_each([&](const Buffer& buffer, const BufferSpec& spec) {
    if (spec.access == TUNE_SCRATCH || spec.access == TUNE_PERSISTENT) slack += driver_page_bytes;
    if (buffer.spare_bytes() > 0) slack += driver_page_bytes;
  });
  const std::int64_t taken = free_at_start_ - free_device_bytes();
  // Against the peak, not what is held now: a stream's memory pool keeps what was freed.
  const std::int64_t unexplained = taken - (static_cast<std::int64_t>(meter::peak()) - owned_at_start_);
  unmetered_ = 0;
  if (unexplained > slack && telemetry_.process_count().value_or(1) <= 1) unmetered_ = unexplained;
}

bool Footprint::is_leaking() const {
  if (growing_launches_ >= patient_launches) return true;
  if (growing_launches_ >= slow_launches && growing_time_.seconds() > leak_patience_s) return true;
  return growing_launches_ >= greedy_launches &&
         (grown_bytes_ > leak_patience_bytes || peak_ > storage_.limit());
}

void Footprint::after_launch(const std::optional<PooledMemory>& pooled) {
  ++launches_;
  const bool is_due = launches_ <= first_launches || launches_ % driver_interval == 0 || is_growing();
  if (pooled) {
    unmetered_ = static_cast<std::int64_t>(pooled->held_bytes);
    peak_ = std::max(peak_, meter::peak() + pooled->peak_bytes);
  } else if (is_due && storage_.backend().is_device()) {
    ask_driver();
  }
  peak_ = std::max(peak_, meter::peak() + static_cast<std::uint64_t>(unmetered_));
  const std::int64_t held = meter::owned() + meter::foreign() + unmetered_;
  const std::int64_t growth = held - held_.value_or(held);
  held_ = held;
  if (growth >= least_leak_bytes) {
    ++growing_launches_;
    grown_bytes_ += growth;
  } else {
    growing_launches_ = 0;
    grown_bytes_ = 0;
    growing_time_ = {};
  }
  if (is_leaking()) {
    throw Failure::needing_restart(
        Status::out_of_memory,
        fmt::format("leaks {} with every launch: it had not stopped growing after {} launches, at {}",
                    format_bytes(static_cast<std::uint64_t>(growth)), growing_launches_,
                    format_bytes(peak_)));
  }
  storage_.require_room(peak_);
}

std::uint64_t Footprint::peak_bytes() const {
  return std::max(peak_, meter::peak());
}

}  // namespace tune
