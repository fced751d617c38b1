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
constexpr int launches_that_prove_a_leak = 3;

}  // namespace

Footprint::Footprint(const Storage& storage, const Telemetry& telemetry)
    : storage_(storage), telemetry_(telemetry), owned_at_start_(meter::owned()) {
  meter::restart();
  if (storage.backend().is_device())
    free_at_start_ = static_cast<std::int64_t>(storage.backend().free_bytes());
}

meter::Watch Footprint::watch() const {
  return meter::Watch(storage_.backend().is_device() ? meter::Source::device : meter::Source::heap);
}

// Finds what the driver API, or a library with a CUDA runtime of its own, has taken.
void Footprint::ask_driver() {
  std::int64_t slack = driver_slack_bytes;
  storage_.for_each([&](Buffer&, const BufferSpec& spec) {
    if (spec.access == TUNE_SCRATCH || spec.access == TUNE_PERSISTENT) slack += driver_page_bytes;
  });
  const std::int64_t taken = free_at_start_ - static_cast<std::int64_t>(storage_.backend().free_bytes());
  // Against the peak, not what is held now: a stream's memory pool keeps what was freed.
  const std::int64_t unexplained = taken - (static_cast<std::int64_t>(meter::peak()) - owned_at_start_);
  unmetered_ = 0;
  if (unexplained > slack && !telemetry_.shared()) unmetered_ = unexplained;
}

void Footprint::after_launch(bool thorough) {
  if (thorough && storage_.backend().is_device()) ask_driver();
  peak_ = std::max(peak_, meter::peak() + static_cast<std::uint64_t>(unmetered_));
  const std::int64_t held = meter::owned() + meter::foreign() + unmetered_;
  const std::int64_t growth = held - held_.value_or(held);
  held_ = held;
  if (growth >= least_leak_bytes) {
    ++growing_launches_;
  } else {
    growing_launches_ = 0;
  }
  if (growing_launches_ >= launches_that_prove_a_leak) {
    throw Failure::needing_restart(Status::out_of_memory,
                                   fmt::format("leaks {} with every launch, so no limit can hold it",
                                               format_bytes(static_cast<std::uint64_t>(growth))));
  }
  storage_.require_room(peak_);
}

std::uint64_t Footprint::peak_bytes() const {
  return std::max(peak_, meter::peak());
}

}  // namespace tune
