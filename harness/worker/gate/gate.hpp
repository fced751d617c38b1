// One prepared configuration, launched behind the correctness gate.
#pragma once

#include "base/random.hpp"
#include "harness/worker/gate/checker.hpp"
#include "harness/worker/memory/footprint.hpp"

namespace tune {

// Hears "prepare", "launch" and "check" as they begin, so that the client can place a crash or a hang.
using Announce = std::function<void(const char* stage)>;

// To the plugin all launches look alike: each finds its outputs and scratch poisoned, and has its buffers
// inspected afterwards. Only what then becomes of its outputs differs. Everything here throws Failure.
class Gate {
 public:
  // Without a `checker`, a checked launch still passes every step that needs no reference.
  Gate(Host& host, Checker* checker, const Telemetry& telemetry, Announce announce);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  // Prepares host.config for the current instance.
  void prepare(std::int32_t variant);

  // These return the launch's time in milliseconds.
  double checked_launch();
  // A check that is cheap always runs. A costly one runs by chance, so that no launch can count on going
  // without.
  double timed_launch();
  // The same on the device's own timer: DeviceTimer::span_ms. One of the others must have come before.
  double span_launch(bool checked);
  // On the storage's other values. Its outputs are not judged.
  double launch_on_other_values();
  // The same with a flushed cache, whatever the method, for its time.
  double cold_launch_on_other_values();
  // For such a launch: `checker` is of the other values' instance.
  void check_other_outputs(Checker& checker);
  void require_other_outputs_differ();

  // Launches back to back, without clock or flush, and waits for the end. With `alternates`, every second
  // launch has the other values. The last has the instance's own, and check_burst() judges it.
  void burst(std::size_t launches, bool alternates);
  void check_burst();
  // Only the gate's own work of such a burst.
  void empty_burst(std::size_t launches, bool alternates);

  // As a WatchedLaunch. A profiler's own memory would count as the configuration's, so the peak is not read.
  void watched_launch(const std::function<void(const std::function<void()>&)>& watch);

  // For launches whose time is not used, the cache need not be flushed.
  void set_flushing(bool flushes) { flushes_ = flushes; }
  // Whether disturbance() is to be found for the launches that follow, which takes time.
  void set_watching(bool watches) { watches_ = watches; }
  // Puts the last launch's outputs into host.results.
  void fetch_results();
  // Of those outputs, by buffer.
  std::map<std::size_t, std::string> output_hashes();
  // Of all of them.
  std::string outputs_hash();

  // What disturbed the last launch on the instance's own values; empty if nothing did.
  [[nodiscard]] const std::string& disturbance() const { return disturbance_; }
  // Whether its outputs were, bit for bit, some that had passed before.
  [[nodiscard]] bool has_repeated_outputs() const { return has_repeated_outputs_; }
  // What judging outputs has taken so far, and the plugin's check of that.
  [[nodiscard]] double judging_s() const { return judging_s_; }
  [[nodiscard]] double checking_s() const { return checking_s_; }

  // Of the last launch on the instance's own values that got as far as its stop.
  [[nodiscard]] std::optional<double> last_time_ms() const { return last_time_ms_; }
  // Of the last launch, if host.records_steps was set.
  [[nodiscard]] const Metrics& steps_ms() const { return steps_ms_; }
  [[nodiscard]] std::uint64_t peak_bytes() const { return footprint_.peak_bytes(); }
  [[nodiscard]] bool memory_is_growing() const { return footprint_.is_growing(); }
  // Whether a launch left a thread running.
  [[nodiscard]] bool left_work_running() const { return left_work_running_; }
  // Whether a launch on the other values has begun, and has not ended well.
  [[nodiscard]] bool is_on_other_values() const { return is_on_other_values_; }

 private:
  // How far apart this configuration's outputs were, from one that passed the check to the next.
  struct Scatter {
    int passed = 0;
    double largest = 0;
  };

  double launch(ValueSet set, bool flushes, ClockKind clock = ClockKind::launch);
  double launch_on_own_values(ClockKind clock = ClockKind::launch);
  double time_launch();
  double time_span();
  void reset_buffers(ValueSet set);
  void reset_cache(bool flushes);
  void begin_step(const char* name);
  void enqueue();
  void collect(bool is_final);
  void snapshot(bool off_stream);
  void inspect();
  bool equals_known_good(ValueSet set);
  double distance_from_passed(const Checker& checker, ValueSet set);
  void judge(Checker& checker, ValueSet set, bool may_skip);
  void judge_new_outputs(Checker& checker, ValueSet set, const std::string& hash, bool may_skip);
  void keep_as_known_good();

  Host& host_;
  Storage& storage_;
  Backend& backend_;
  Checker* checker_;
  const Telemetry& telemetry_;
  Announce announce_;
  Footprint footprint_;
  Random random_{std::random_device()()};
  std::optional<void*> prepared_;
  std::optional<double> last_time_ms_;
  Metrics steps_ms_;
  std::array<Scatter, 2> scatter_;  // By ValueSet.
  bool inputs_hold_own_values_ = false;
  std::string disturbance_;
  double judging_s_ = 0;
  double checking_s_ = 0;
  bool has_repeated_outputs_ = false;
  bool flushes_ = true;
  bool watches_ = false;
  bool left_work_running_ = false;
  bool is_on_other_values_ = false;
};

}  // namespace tune
