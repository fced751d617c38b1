// Follows one configuration's memory from its preparation to its last launch.
#pragma once

#include "base/stopwatch.hpp"
#include "harness/worker/memory/meter.hpp"
#include "harness/worker/memory/storage.hpp"
#include "harness/worker/profile/telemetry.hpp"

namespace tune {

// What a plugin says that it has from a caching allocator, such as a framework's.
struct PooledMemory {
  std::uint64_t held_bytes = 0;
  std::uint64_t peak_bytes = 0;
};

class Footprint {
 public:
  Footprint(const Storage& storage, const Telemetry& telemetry);

  // Hold the result while the plugin runs.
  [[nodiscard]] meter::Watch watch() const;

  // Throws Failure if the configuration is past the limit or does not stop growing.
  void after_launch(const std::optional<PooledMemory>& pooled);
  // Whether the last launch has added to what it holds. More launches must then tell a pool from a leak.
  [[nodiscard]] bool is_growing() const { return growing_launches_ > 0; }

  // For memory that another process held.
  void raise_peak(std::uint64_t bytes) { peak_ = std::max(peak_, bytes); }

  [[nodiscard]] std::uint64_t peak_bytes() const;

 private:
  [[nodiscard]] std::int64_t free_device_bytes() const;
  void ask_driver();
  [[nodiscard]] bool is_leaking() const;

  const Storage& storage_;
  const Telemetry& telemetry_;
  std::int64_t free_at_start_ = 0;
  std::int64_t owned_at_start_ = 0;
  std::int64_t unmetered_ = 0;  // Device memory that no hook saw being taken.
  std::uint64_t peak_ = 0;
  std::optional<std::int64_t> held_;
  int launches_ = 0;
  // Since it last did not grow.
  int growing_launches_ = 0;
  std::int64_t grown_bytes_ = 0;
  Stopwatch growing_time_;
};

}  // namespace tune
