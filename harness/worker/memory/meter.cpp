// Counts the memory that the current configuration holds. Nothing here may allocate: malloc calls it.
#include "harness/worker/memory/meter.hpp"

#include <atomic>

namespace tune::meter {
namespace {

constexpr std::int64_t negligible_bytes = 64 << 10;

std::atomic<Source> watched{Source::none};
thread_local int pauses = 0;
std::atomic<std::int64_t> owned_bytes{0};
std::atomic<std::int64_t> foreign_bytes{0};
std::atomic<std::int64_t> peak_bytes{0};

void raise_peak(std::int64_t foreign_now) {
  const std::int64_t total = owned_bytes + (foreign_now >= negligible_bytes ? foreign_now : 0);
  std::int64_t seen = peak_bytes;
  while (total > seen && !peak_bytes.compare_exchange_weak(seen, total)) {
  }
}

}  // namespace

Watch::Watch(Source source) : before_(watched.exchange(source)) {}

Watch::~Watch() {
  watched = before_;
}

Pause::Pause() {
  ++pauses;
}

Pause::~Pause() {
  --pauses;
}

bool watching(Source source) {
  return watched.load(std::memory_order_relaxed) == source && pauses == 0;
}

void add_owned(std::int64_t bytes) {
  owned_bytes += bytes;
  raise_peak(foreign_bytes);
}

void add_foreign(std::int64_t bytes) {
  raise_peak(foreign_bytes += bytes);
}

std::int64_t owned() {
  return owned_bytes;
}

std::int64_t foreign() {
  return foreign_bytes;
}

void restart() {
  foreign_bytes = 0;
  peak_bytes = owned_bytes.load();
}

std::uint64_t peak() {
  return static_cast<std::uint64_t>(peak_bytes);
}

}  // namespace tune::meter
