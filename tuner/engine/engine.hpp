// Decides who wins: it searches a space, and then checks and times the finalists. It prints nothing, reads no
// flags and starts no process.
#pragma once

#include "tuner/engine/lookahead.hpp"
#include "tuner/engine/value_checks.hpp"

namespace tune {

// An exception from the runner or the observer ends the run. The trials until then have been observed, and a
// new engine can go on from them.
class Engine {
 public:
  // All but the specification must outlive it. The default instance's reference must have been computed.
  Engine(Specification specification, const Space& space, Runner& runner, Observer& observer, Budget& budget);

  // Tries one configuration: first the default, then the pinned ones, then what the strategy proposes. False,
  // with none tried, once only the finals' share of the budget is left, or nothing is left to try.
  bool step();

  // Holds the finals. Throws InputError if the plugin has refused every configuration as the same bad input.
  Summary conclude();

  [[nodiscard]] const Trials& trials() const { return context_.trials(); }

 private:
  [[nodiscard]] std::optional<Configuration> next_required() const;
  [[nodiscard]] std::optional<Point> default_of_untried_variant() const;
  bool search_step();
  bool retry_slow_starter_early();
  bool screen(const Point& point, double seconds);
  void examine_if_leading(const Trial& trial);
  bool tell_strategy(const Point& point, const Trial& trial);
  double seconds_left_to_search();

  RunContext context_;
  const Space& space_;
  Configuration default_config_;
  ValueChecks values_;
  std::unique_ptr<Strategy> strategy_;  // Null without a search.
  std::optional<Lookahead> lookahead_;
  std::optional<double> best_loss_;
  std::string best_figure_ = "none";
  double reserve_s_ = 0;  // For the finals.
  double reserved_at_s_ = 0;
  double slow_starters_s_ = 0;  // Spent on them while the search went on.
};

}  // namespace tune
