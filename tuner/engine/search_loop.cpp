// Screens what a strategy proposes.
#include "tuner/engine/search_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "results/report/phrases.hpp"
#include "tuner/engine/final_plan.hpp"
#include "tuner/engine/lookahead.hpp"
#include "tuner/search/prior.hpp"

namespace tune {
namespace {

// The finals get this much of the budget if they can use it, and a margin on top of their estimate.
constexpr double finals_share = 0.35;
constexpr double finals_margin = 1.3;

class SearchLoop {
 public:
  SearchLoop(Session& session, const Space& space, Strategy& strategy)
      : session_(session),
        space_(space),
        strategy_(strategy),
        default_config_(space.configuration(space.default_point())) {
    for (const Trial& trial : session.trials().all()) {
      if (const auto point = space.find(trial.config)) {
        observe(*point, trial);
      } else {
        session.exclude(trial.config);
      }
    }
  }

  void run(std::optional<std::uint64_t> max_trials, int builders) {
    if (session_.trials().find(default_config_) == nullptr) screen(space_.default_point(), Deadline::never);
    for (const Configuration& config : session_.pinned()) {
      if (session_.trials().find(config) == nullptr) screen(*space_.find(config), Deadline::never);
    }
    Lookahead lookahead(session_, space_, strategy_, builders);
    while (!session_.check_is_broken() && session_.trials().all().size() < max_trials.value_or(UINT64_MAX)) {
      const double seconds = session_.remaining_s() - reserve_s();
      const auto next =
          lookahead.next(max_trials.value_or(UINT64_MAX) - session_.trials().all().size(), seconds);
      if (next && next->failure) {
        session_.record(*next->failure);
        observe(next->point, *next->failure);
        continue;
      }
      if (next && screen(next->point, session_.remaining_s() - reserve_s())) continue;
      // Rather shorter finals than a variant that was never looked at.
      const std::optional<Point> overlooked = default_of_untried_variant();
      if (!overlooked || session_.remaining_s() <= 0 || !screen(*overlooked, session_.remaining_s() / 2))
        return;
    }
  }

 private:
  [[nodiscard]] std::optional<Point> default_of_untried_variant() const {
    for (std::size_t branch = 0; branch < space_.branches().size(); ++branch) {
      const auto is_its = [&, &variant = space_.branches()[branch].variant()](const Trial& trial) {
        return trial.config.backend == variant.backend && trial.config.variant == variant.name;
      };
      if (std::ranges::none_of(session_.trials().all(), is_its)) return space_.default_point(branch);
    }
    return std::nullopt;
  }

  // True for a new best.
  bool observe(const Point& point, const Trial& trial) {
    const std::optional<double> value = search_score(trial, session_.goal());
    strategy_.tell({point, value});
    if (!value || (best_score_ && value >= best_score_)) return false;
    best_score_ = value;
    best_figure_ = goal_figure(trial, session_.goal());
    return true;
  }

  bool screen(const Point& point, double seconds) {
    const Configuration config = space_.configuration(point);
    const std::size_t number = session_.trials().all().size() + 1;
    session_.progress().doing(fmt::format("trial {}, best {}: {}", number, best_figure_, to_string(config)));
    const std::optional<Trial> trial = session_.screen(config, seconds);
    if (trial && observe(point, *trial)) {
      session_.progress().say(fmt::format("trial {}: {}: {}", number, best_figure_, to_string(config)));
    }
    return trial.has_value();
  }

  // Planning sorts all trials, so it is not done after each of thousands.
  double reserve_s() {
    if (std::isinf(session_.budget_s())) return 0;
    if (session_.trials().all().size() < 200 || reserve_s_ == 0 || since_planned_.seconds() > 0.2) {
      reserve_s_ =
          finals_margin * plan_finals(session_, default_config_, finals_share * session_.budget_s()).total_s;
      since_planned_ = {};
    }
    return reserve_s_;
  }

  Session& session_;
  const Space& space_;
  Strategy& strategy_;
  Configuration default_config_;
  std::optional<double> best_score_;
  std::string best_figure_ = "none";
  double reserve_s_ = 0;
  Stopwatch since_planned_;
};

}  // namespace

void run_search(Session& session, const Space& space, Strategy& strategy,
                std::optional<std::uint64_t> max_trials, int builders) {
  SearchLoop(session, space, strategy).run(max_trials, builders);
}

}  // namespace tune
