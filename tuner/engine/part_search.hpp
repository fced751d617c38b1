// The search of a program whose parts are timed by themselves. One run tries a value of every part, so the
// runs that are needed do not grow with the number of parts.
#pragma once

#include <deque>

#include "tuner/engine/part_results.hpp"
#include "tuner/engine/part_tuner.hpp"

namespace tune {

class PartSearch {
 public:
  // The default must have been screened. The arguments must outlive it.
  PartSearch(RunContext& context, const Space& space);

  // Explores, times each part's best values again, and then holds the best against the default. Of all its
  // trials, only the last may win: the one with each value that has gained.
  void run(double seconds);

  // Adds the winner's gains to summary.parts, and names the parts that have failed.
  void describe(Summary& summary) const;

 private:
  struct Choice {
    PartTuner* tuner = nullptr;
    Value value;

    bool operator==(const Choice&) const = default;
  };
  enum class Outcome : std::uint8_t { passed, failed, untried };
  using Choices = std::vector<Choice>;
  using Proposal = std::function<std::optional<Value>(PartTuner&)>;

  void learn_earlier_trials();
  [[nodiscard]] Configuration config_of(const Choices& choices) const;
  [[nodiscard]] double now_s() const { return context_.budget().elapsed_s(); }
  [[nodiscard]] bool may_go_on() const;
  void set_limits(double end_s, std::size_t kept_trials);
  bool try_each_once(const Proposal& propose);
  static void learn_times(const Choices& choices, const Trial& trial);
  std::optional<Trial> screen(const Choices& choices);
  Trial sample(const Choices& choices);
  void distrust(const Choices& choices);
  void distrust_unless_it_repeats(const Choices& choices, const Trial& failure);
  Outcome try_and_trace(const Choices& choices);
  Choices sound_combination(Choices choices);
  static std::vector<Choices> separable_groups(const Choices& choices);
  Choices those_that_gain(const Choices& choices, int rounds);
  [[nodiscard]] bool gain_clearly(const Choices& choices) const;

  RunContext& context_;
  const Space& space_;
  Configuration default_config_;
  std::deque<PartTuner> tuners_;
  std::vector<std::string> notes_;
  std::map<std::string, PartResult> gains_;  // By name.
  std::optional<Configuration> combined_;
  // Of the present phase.
  double end_s_ = 0;
  std::size_t max_trials_ = 0;
};

}  // namespace tune
