// Follows one configuration's memory from its preparation to its last launch.
#pragma once

#include "harness/worker/memory/meter.hpp"
#include "harness/worker/memory/storage.hpp"
#include "harness/worker/profile/telemetry.hpp"

namespace tune {

class Footprint {
 public:
  Footprint(const Storage& storage, const Telemetry& telemetry);

  // Hold the result while the plugin runs.
  [[nodiscard]] meter::Watch watch() const;

  // Throws Failure if the configuration is past the limit or grows with every launch. Only a `thorough`
  // look asks the driver, which is slow.
  void after_launch(bool thorough);

  // For memory that another process held.
  void raise_peak(std::uint64_t bytes) { peak_ = std::max(peak_, bytes); }

  [[nodiscard]] std::uint64_t peak_bytes() const;

 private:
  void ask_driver();

  const Storage& storage_;
  const Telemetry& telemetry_;
  std::int64_t free_at_start_ = 0;
  std::int64_t owned_at_start_ = 0;
  std::int64_t unmetered_ = 0;  // Device memory that no hook saw being taken.
  std::uint64_t peak_ = 0;
  std::optional<std::int64_t> held_;
  int growing_launches_ = 0;
};

}  // namespace tune
