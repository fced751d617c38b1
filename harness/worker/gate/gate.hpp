// One prepared configuration, launched behind the correctness gate.
#pragma once

#include "harness/worker/gate/checker.hpp"
#include "harness/worker/memory/footprint.hpp"

namespace tune {

// Hears "prepare", "launch" and "check" as they begin, so that the client can place a crash or a hang.
using Announce = std::function<void(const char* stage)>;

// Everything here throws Failure.
class Gate {
 public:
  // Without a `checker`, a checked launch still passes every step that needs no reference.
  Gate(Host& host, Checker* checker, const Telemetry& telemetry, Announce announce);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  // Prepares host.config for the current instance.
  void prepare(std::int32_t variant);

  // Both return the launch's time in milliseconds.
  double timed_launch();
  double checked_launch();
  // Launches back to back, without clock or flush, and waits for the end.
  void burst(std::size_t launches);

  // As a WatchedLaunch. A profiler's own memory would count as the configuration's, so the peak is not read.
  void watched_launch(const std::function<void(const std::function<void()>&)>& watch);

  // Of the last launch that got as far as its stop.
  [[nodiscard]] std::optional<double> last_time_ms() const { return last_time_ms_; }
  // Of the last launch, if host.records_steps was set.
  [[nodiscard]] const Metrics& steps_ms() const { return steps_ms_; }
  [[nodiscard]] std::uint64_t peak_bytes() const { return footprint_.peak_bytes(); }
  // Whether a launch left a thread running.
  [[nodiscard]] bool left_work_running() const { return left_work_running_; }

 private:
  double launch(bool checked);
  void reset_buffers(bool poison);
  void flush_cache();
  void begin_step(const char* name);
  void enqueue();
  void snapshot(bool off_stream);

  Host& host_;
  Storage& storage_;
  Backend& backend_;
  Checker* checker_;
  Announce announce_;
  Footprint footprint_;
  std::optional<void*> prepared_;
  std::optional<double> last_time_ms_;
  Metrics steps_ms_;
  bool left_work_running_ = false;
};

}  // namespace tune
