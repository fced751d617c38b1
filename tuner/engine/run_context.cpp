// Screens configurations and records trials.
#include "tuner/engine/run_context.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.hpp"
#include "base/units.hpp"
#include "results/records/backends.hpp"
#include "results/records/standings.hpp"

namespace tune {
namespace {

// A first launch that takes this many times the best of its backend is the configuration's only one.
constexpr double loser_factor = 2;
// A launch that takes this many times the best of its variant, and a second more, is stopped.
constexpr double stop_factor = 10;
constexpr double stop_allowance_s = 1;

std::string variant_key(const Configuration& config) {
  return config.backend + "/" + config.variant;
}

}  // namespace

void add_warnings(Trial& trial, const std::vector<std::string>& warnings) {
  append_new(trial.warnings, warnings);
}

RunContext::RunContext(Specification specification, Runner& runner, Observer& observer, Budget& budget)
    : specification_(std::move(specification)),
      runner_(runner),
      observer_(observer),
      budget_(budget),
      trials_(std::move(specification_.earlier_trials)) {
  for (const Trial& trial : trials_.all()) learn_time(trial);
}

std::vector<const Trial*> RunContext::candidates() const {
  std::vector<const Trial*> order = ranked(trials(), goal());
  std::erase_if(order, [&](const Trial* trial) { return !may_win(trial->config); });
  return order;
}

bool RunContext::has_own_clock(const Configuration& config) const {
  return std::ranges::any_of(runner_.declaration().variants, [&](const VariantInfo& variant) {
    return variant.own_clock && variant.backend == config.backend && variant.name == config.variant;
  });
}

void RunContext::learn_time(const Trial& trial) {
  if (trial.status != Status::ok || !trial.time_ms) return;
  for (const std::string& key : {trial.config.backend, variant_key(trial.config)}) {
    double& best = best_ms_.try_emplace(key, *trial.time_ms).first->second;
    best = std::min(best, *trial.time_ms);
  }
}

void RunContext::stop_early_if_slow(Request& request, Deadline& limits) const {
  const Configuration& config = request.config;
  // Under another goal a slow configuration may still win.
  if (measure_of(goal()).name != "time" || goal().min_power_w ||
      std::ranges::count(specification_.pinned, config) > 0)
    return;
  if (const auto best = best_ms_.find(config.backend); best != best_ms_.end())
    request.loser_ms = loser_factor * best->second + backend_traits(config.backend).first_launch_allowance_ms;
  const auto best = best_ms_.find(variant_key(config));
  if (best == best_ms_.end() || has_own_clock(config)) return;
  limits.launch.seconds = stop_factor * best->second / 1000 + stop_allowance_s;
  limits.launch.reason = fmt::format("after {} it was far slower than the best of its variant ({})",
                                     format_ms(1000 * limits.launch.seconds), format_ms(best->second));
}

std::optional<Trial> RunContext::screen(const Configuration& config, double seconds) {
  Request request{.action = Action::screen, .config = config};
  Deadline limits = deadline();
  limits.request = {.seconds = seconds, .reason = "the budget ran out"};
  stop_early_if_slow(request, limits);

  const double start_s = budget_.elapsed_s();
  const Reply reply = runner_.run(request, limits);
  if (reply.passed_limit == LimitKind::request) return std::nullopt;
  Trial trial = reply.trial;
  if (trial.status == Status::ok && goal().needs_energy()) {
    const Reply loop = runner_.run({.action = Action::energy, .config = config}, limits);
    if (loop.passed_limit == LimitKind::request) return std::nullopt;
    if (loop.trial.status != Status::ok) trial = loop.trial;
    trial.energy_j = loop.trial.energy_j;
    trial.power_w = loop.trial.power_w;
  }
  if (trial.status == Status::ok) trial.verified = Verified::screened;
  trial.samples_ms.clear();
  trial.cost_s = budget_.elapsed_s() - start_s;
  launch_cost_s_[config] = reply.launch_cost_s;
  check_is_broken_ = check_is_broken_ || reply.broken_check;
  learn_time(trial);
  record(trial);
  return trial;
}

void RunContext::record(Trial trial) {
  if (trial.status != Status::ok) trial.verified.reset();
  trials_.record(trial);
  observer_.on_trial(trial);
}

void RunContext::record_late_failure(const Trial& outcome, const std::string& occasion) {
  Trial trial = *trials().find(outcome.config);
  trial.status = outcome.status;
  trial.reason = occasion + ": " + outcome.reason;
  trial.interval_ms.reset();
  trial.samples_ms.clear();
  trial.samples.clear();
  if (outcome.status == Status::out_of_memory)
    trial.peak_bytes = std::max(trial.peak_bytes, outcome.peak_bytes);
  record(trial);
}

double RunContext::launch_cost_s(const Trial& trial) const {
  if (launch_cost_s_.contains(trial.config)) return launch_cost_s_.at(trial.config);
  // A resumed trial has only its time.
  constexpr double check_s = 0.002;
  return check_s + 1.1 * trial.time_ms.value_or(0) / 1000;
}

}  // namespace tune
