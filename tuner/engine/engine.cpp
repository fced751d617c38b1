// Screens what a strategy proposes, until only the finals' share of the budget is left.
#include "tuner/engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/report/phrases.hpp"
#include "tuner/engine/conclusion.hpp"
#include "tuner/engine/final_plan.hpp"
#include "tuner/search/prior.hpp"

namespace tune {
namespace {

// The finals get this much of the budget if they can use it, and a margin on top of their estimate.
constexpr double finals_share = 0.35;
constexpr double finals_margin = 1.3;
// Where even the briefest finals need more, the run overruns: a search of one trial would be worth nothing.
constexpr double most_finals_share = 0.6;
// Planning sorts all trials, so past this many it is done only at intervals.
constexpr std::size_t few_trials_to_plan = 200;
constexpr double planning_interval_s = 0.2;
constexpr double examined_launch_s = 0.1;
constexpr int examination_launches = 8;
constexpr double slow_starters_share = 0.2;  // Of the budget.
constexpr double least_slow_start_s = 3;

}  // namespace

Engine::Engine(Specification specification, const Space& space, Runner& runner, Observer& observer,
               Budget& budget)
    : context_(std::move(specification), runner, observer, budget),
      space_(space),
      default_config_(space.configuration(space.default_point())),
      values_(context_, default_config_) {
  const Specification& given = context_.specification();
  if (!given.searches) return;
  strategy_ = make_strategy(given.strategy, {.space = space, .seed = given.seed, .priors = given.priors});
  for (const Trial& trial : trials().all()) {
    if (const std::optional<Point> point = space.find(trial.config)) {
      tell_strategy(*point, trial);
    } else {
      context_.exclude(trial.config);
    }
  }
}

// These are tried whatever the budget says.
std::optional<Configuration> Engine::next_required() const {
  if (strategy_ && trials().find(default_config_) == nullptr) return default_config_;
  for (const Configuration& config : context_.specification().pinned) {
    if (trials().find(config) == nullptr) return config;
  }
  return std::nullopt;
}

bool Engine::step() {
  const std::optional<Configuration> required = next_required();
  if (required && strategy_) return screen(*space_.find(*required), Deadline::never);
  if (required) {
    context_.observer().on_activity("checking the earlier winner " + to_string(*required));
    return context_.screen(*required, Deadline::never).has_value();
  }
  if (strategy_ && search_step()) return true;
  // Its builders must not disturb the finals.
  lookahead_.reset();
  return strategy_ && context_.retry_slow_starter(seconds_left_to_search());
}

bool Engine::search_step() {
  const std::uint64_t max_trials = context_.specification().max_trials.value_or(UINT64_MAX);
  if (context_.check_is_broken() || trials().all().size() >= max_trials) return false;
  if (retry_slow_starter_early()) return true;
  if (!lookahead_) lookahead_.emplace(context_, space_, *strategy_);
  const std::optional<Lookahead::Candidate> next =
      lookahead_->next(max_trials - trials().all().size(), seconds_left_to_search());
  if (next && next->failure) {
    context_.record(*next->failure);
    tell_strategy(next->point, *next->failure);
    return true;
  }
  if (next && screen(next->point, seconds_left_to_search())) return true;
  // Rather shorter finals than a variant that was never looked at.
  const std::optional<Point> overlooked = default_of_untried_variant();
  const double remaining_s = context_.budget().remaining_s();
  return overlooked && remaining_s > 0 && screen(*overlooked, remaining_s / 2);
}

// A first launch that was stopped is more often a hang than a slow start, so it waits for the end of the
// search. A search that the budget ends would never get there, and gives such launches a share of its time.
bool Engine::retry_slow_starter_early() {
  const Budget& budget = context_.budget();
  if (!budget.is_limited()) return false;
  const double start_s = budget.elapsed_s();
  const double share_s = slow_starters_share * budget.limit_s() - slow_starters_s_;
  if (share_s < least_slow_start_s) return false;
  const bool has_ended = context_.retry_slow_starter(std::min(share_s, seconds_left_to_search()));
  slow_starters_s_ += budget.elapsed_s() - start_s;
  return has_ended;
}

std::optional<Point> Engine::default_of_untried_variant() const {
  for (std::size_t branch = 0; branch < space_.branches().size(); ++branch) {
    const VariantInfo& variant = space_.branches()[branch].variant();
    const auto is_its = [&](const Trial& trial) {
      return trial.config.backend == variant.backend && trial.config.variant == variant.name;
    };
    if (std::ranges::none_of(trials().all(), is_its)) return space_.default_point(branch);
  }
  return std::nullopt;
}

// False if it was still running after `seconds`.
bool Engine::screen(const Point& point, double seconds) {
  const Configuration config = space_.configuration(point);
  const std::size_t number = trials().all().size() + 1;
  context_.observer().on_activity(
      fmt::format("trial {}, best {}: {}", number, best_figure_, to_string(config)));
  const std::optional<Trial> trial = context_.screen(config, seconds);
  if (!trial) return false;
  examine_if_leading(*trial);
  const Trial& outcome = *trials().find(config);
  if (tell_strategy(point, outcome)) context_.observer().on_new_best(number, outcome);
  return true;
}

// One that skips work would draw the search to its like and set the deadlines of others. So a new leader
// meets other input values at once, unless its launches are so long that this is better left to the finals.
void Engine::examine_if_leading(const Trial& trial) {
  const std::optional<double> loss = search_loss(trial, context_.goal());
  if (!loss || !best_loss_ || loss >= best_loss_) return;
  const double launch_s = context_.launch_cost_s(trial);
  if (launch_s > examined_launch_s || examination_launches * launch_s > seconds_left_to_search()) return;
  if (values_.check(trial.config)) values_.check_first_sight(trial.config);
}

// True for a new best.
bool Engine::tell_strategy(const Point& point, const Trial& trial) {
  const std::optional<double> loss = search_loss(trial, context_.goal());
  strategy_->tell({.point = point, .loss = loss});
  if (!loss || (best_loss_ && loss >= best_loss_)) return false;
  best_loss_ = loss;
  best_figure_ = goal_figure(trial, context_.goal());
  return true;
}

double Engine::seconds_left_to_search() {
  const Budget& budget = context_.budget();
  if (!budget.is_limited()) return budget.remaining_s();
  const bool is_due = budget.elapsed_s() - reserved_at_s_ > planning_interval_s;
  if (trials().all().size() < few_trials_to_plan || reserve_s_ == 0 || is_due) {
    reserve_s_ =
        finals_margin * plan_finals(context_, default_config_, finals_share * budget.limit_s()).total_s;
    reserved_at_s_ = budget.elapsed_s();
  }
  return budget.remaining_s() - std::min(reserve_s_, most_finals_share * budget.limit_s());
}

Summary Engine::conclude() {
  lookahead_.reset();
  context_.require_sound_problem();
  return conclude_run(context_, values_, space_);
}

}  // namespace tune
