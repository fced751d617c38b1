// Runs a strategy on a recorded space, looking times up instead of measuring them.
#pragma once

#include "tuner/search/prior.hpp"

namespace tune {

class Replay {
 public:
  // Of rows with the same configuration, the first counts.
  explicit Replay(const RecordedTrials& trials);

  [[nodiscard]] const Space& space() const { return space_; }
  // Null if every row failed.
  [[nodiscard]] std::optional<double> optimum_ms() const { return optimum_ms_; }

  // The rows as they were tried. A failed one costs a trial like any other.
  [[nodiscard]] std::vector<std::size_t> run(const std::string& strategy, std::uint64_t seed,
                                             std::size_t trials, const std::vector<Prior>& priors,
                                             void (*after_trial)()) const;

  // The optimum's time over the best among the first `trials` of `order`; 0 if they all failed.
  [[nodiscard]] double share_of_optimum(const std::vector<std::size_t>& order, std::size_t trials) const;

 private:
  Space space_;
  std::map<Point, std::size_t> rows_;
  std::vector<std::optional<double>> times_ms_;  // By row.
  std::vector<std::optional<double>> losses_;
  std::optional<double> optimum_ms_;
};

}  // namespace tune
