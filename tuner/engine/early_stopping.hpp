// Cuts the screening of slow configurations short, and remembers which of them deserve another try.
#pragma once

#include "harness/client/runner.hpp"
#include "tuner/engine/specification.hpp"

namespace tune {

class EarlyStopping {
 public:
  // Both must outlive it.
  EarlyStopping(const Specification& specification, const Declaration& declaration)
      : specification_(specification), declaration_(declaration) {}

  // Whether its time says nothing of how long a launch lasts.
  [[nodiscard]] bool has_own_clock(const Configuration& config) const;

  // Takes the best times from those that stand now, and forgets all others.
  void learn_anew(const Trials& trials);
  // For a resumed run, whose trials were stopped by limits that were no tighter than today's.
  void resume(const Trials& trials);

  // Sets the limits of a screening.
  void limit(Request& request, Deadline& deadline) const;
  // Takes note of how that screening ended.
  void learn(const Request& request, const Deadline& deadline, const Reply& reply, const Trial& trial);
  void forget(const Configuration& config);

  // Those that were cut short by the time of a configuration that has been rejected since, fastest first.
  [[nodiscard]] std::vector<Configuration> stopped_unfairly() const;
  // One that was stopped in its first launch, which may only have been compiling. Its next screening gives
  // that launch longer.
  [[nodiscard]] std::optional<Configuration> slow_starter() const;

 private:
  struct Stop {
    double seconds = 0;  // The limit on its launch, or else a loser's time.
    bool is_loser = false;
  };

  void learn_time(const Trial& trial);

  const Specification& specification_;
  const Declaration& declaration_;
  std::map<std::string, double> best_ms_;  // By backend, and by backend/variant.
  std::map<Configuration, Stop> stops_;
  std::set<Configuration> slow_starters_;
  std::set<std::string> slowly_starting_variants_;  // One of each has passed after a slow first launch.
};

}  // namespace tune
