// The time that a run may take, and the only clock that the engine reads. Several engines may share one.
#pragma once

#include <functional>
#include <limits>
#include <optional>

namespace tune {

class Budget {
 public:
  // The seconds since the budget began.
  using Clock = std::function<double()>;

  Budget(std::optional<double> limit_s, Clock clock)
      : limit_s_(limit_s.value_or(std::numeric_limits<double>::infinity())), clock_(std::move(clock)) {}

  [[nodiscard]] bool is_limited() const { return limit_s_ < std::numeric_limits<double>::infinity(); }
  // Both are infinite without a limit.
  [[nodiscard]] double limit_s() const { return limit_s_; }
  [[nodiscard]] double remaining_s() const { return limit_s_ - elapsed_s(); }
  [[nodiscard]] double elapsed_s() const { return clock_() - uncounted_s_; }

  // Runs `work` outside the budget.
  template <class Work>
  auto uncounted(const Work& work) {
    const double start_s = clock_();
    auto result = work();
    uncounted_s_ += clock_() - start_s;
    return result;
  }

 private:
  double limit_s_;
  Clock clock_;
  double uncounted_s_ = 0;
};

}  // namespace tune
