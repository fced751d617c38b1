// The search of one part's parameter, from the times of that part alone.
#pragma once

#include "results/records/declaration.hpp"
#include "tuner/search/strategy.hpp"

namespace tune {

class PartTuner {
 public:
  // `values` are those to try beside the default. There is at least one.
  PartTuner(PartInfo part, const std::vector<Value>& values, const std::string& strategy, std::uint64_t seed);
  PartTuner(const PartTuner&) = delete;
  PartTuner& operator=(const PartTuner&) = delete;

  [[nodiscard]] const PartInfo& part() const { return part_; }

  // One that has not been tried; null if none is left, or if so many have failed that more would be in vain.
  std::optional<Value> next_value();
  // Of the `count` best values, the one that has been timed least often.
  [[nodiscard]] std::optional<Value> next_contender(std::size_t count) const;
  [[nodiscard]] std::optional<Value> best() const { return next_contender(1); }

  void learn_time(const Value& value, double time_ms);
  void learn_failure(const Value& value, const std::string& reason);

  // From then on it offers no value.
  void distrust() { is_distrusted_ = true; }
  [[nodiscard]] bool is_distrusted() const { return is_distrusted_; }

  [[nodiscard]] bool has_failed() const { return !failures_.empty(); }
  // For the summary; empty if no value has failed.
  [[nodiscard]] std::string failure_note() const;

 private:
  void tell(const Value& value, std::optional<double> loss);
  [[nodiscard]] bool is_given_up() const;

  PartInfo part_;
  Space space_;  // Has a parameter for each number of a value, so that a model sees which are near.
  std::unique_ptr<Strategy> strategy_;
  std::map<Value, Point> points_;
  std::map<Point, Value> values_;
  std::map<Value, std::vector<double>> times_ms_;
  std::map<Value, std::string> failures_;
  bool is_distrusted_ = false;
};

}  // namespace tune
