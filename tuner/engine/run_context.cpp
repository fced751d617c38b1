// Screens configurations and records trials.
#include "tuner/engine/run_context.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "results/records/backends.hpp"
#include "results/records/clock.hpp"
#include "results/records/standings.hpp"
#include "tuner/engine/device_clock.hpp"

namespace tune {
namespace {

void drop_final_timing(Trial& trial) {
  trial.interval_ms.reset();
  trial.samples_ms.clear();
  trial.launch_samples_ms.clear();
  trial.samples.clear();
  trial.part_samples_ms.clear();
  trial.disturbed = false;
}

std::optional<double> screened_device_ms(const Reply& reply, bool is_interpreted) {
  if (!reply.launching_ms || !reply.trial.time_ms) return std::nullopt;
  const BothTimes times{.launch_ms = *reply.trial.time_ms, .span_ms = reply.span_ms.value_or(0)};
  return screened_span_ms(times, *reply.launching_ms, is_interpreted);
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
      trials_(std::move(specification_.earlier_trials)),
      blame_(runner, observer, budget, specification_.max_memory_bytes),
      early_stopping_(specification_, runner.declaration()),
      missing_metrics_(specification_.goal, trials_) {
  early_stopping_.resume(trials_);
}

std::vector<const Trial*> RunContext::candidates() const {
  std::vector<const Trial*> order = ranked(trials(), goal());
  std::erase_if(order, [&](const Trial* trial) { return !may_win(trial->config); });
  return order;
}

bool RunContext::stands(const Configuration& config) const {
  const Trial* trial = trials_.find(config);
  return trial != nullptr && trial->status == Status::ok;
}

Reply RunContext::run(const Request& request, const Deadline& deadline) {
  if (culprits_.contains(request.config)) return {.trial = *trials_.find(request.config)};
  const BlamedReply blamed = blame_.run(request, deadline);
  if (blamed.culprit) record_culprit(*blamed.culprit);
  if (!blamed.warning.empty()) append_new(blame_warnings_[request.config], {blamed.warning});
  check_is_broken_ = check_is_broken_ || blamed.reply.broken_check;
  return blamed.reply;
}

void RunContext::record_culprit(const Trial& culprit) {
  const Trial* earlier = trials_.find(culprit.config);
  if (earlier == nullptr || culprits_.contains(culprit.config)) return;
  Trial trial = *earlier;
  if (trial.status == Status::ok) {
    trial.status = culprit.status;
    trial.reason = culprit.reason;
  } else {
    trial.reason += "; " + culprit.reason;
  }
  drop_final_timing(trial);
  record(trial);
  culprits_.insert(culprit.config);
}

std::optional<Trial> RunContext::screen(const Configuration& config, double seconds,
                                        const std::string& blame) {
  Request request{.action = Action::screen, .config = config, .tests_check = !check_is_tested_};
  request.times_launching =
      backend_traits(config.backend).has_device && specification_.clock != ClockKind::launch;
  request.times_parts = !runner_.declaration().parts.empty();
  request.span_below_ms = span_limit_ms(specification_);
  Deadline limits = deadline();
  limits.request = {.seconds = seconds, .reason = "the budget ran out"};
  early_stopping_.limit(request, limits);

  const double start_s = budget_.elapsed_s();
  Reply reply = run(request, limits);
  // A check that crashes or hangs on a corrupted output has not accepted it, and that is no fault of this
  // trial.
  const bool was_lost = reply.trial.status == Status::crashed || reply.passed_limit == LimitKind::stage;
  if (request.tests_check && was_lost && reply.trial.reason.find(" in check") != std::string::npos) {
    request.tests_check = false;
    reply = run(request, limits);
  }
  if (reply.passed_limit == LimitKind::request) return std::nullopt;
  Trial trial = reply.trial;
  if (trial.status == Status::ok && goal().needs_energy()) {
    const Reply loop = run({.action = Action::energy, .config = config}, limits);
    if (loop.passed_limit == LimitKind::request) return std::nullopt;
    if (loop.trial.status != Status::ok) trial = loop.trial;
    trial.energy_j = loop.trial.energy_j;
    trial.power_w = loop.trial.power_w;
  }
  missing_metrics_.examine(trial);
  if (trial.status == Status::ok) {
    trial.verified = Verified::screened;
    trial.device_ms = screened_device_ms(reply, runner_.declaration().is_interpreted());
    trial = on_clock(trial, clock_);
  } else {
    trial.reason = blame + trial.reason;
  }
  trial.samples_ms.clear();
  trial.cost_s = budget_.elapsed_s() - start_s;
  learn_costs(reply);
  check_is_tested_ = check_is_tested_ || reply.trial.status == Status::ok;
  if (all_were_refused_as(reply)) {
    trials_.record(trial);
    held_back_.push_back(trial);
    return trial;
  }
  record(trial);
  early_stopping_.learn(request, limits, reply, trial);
  return trial;
}

void RunContext::learn_costs(const Reply& screening) {
  launch_cost_s_[screening.trial.config] = screening.launch_cost_s;
  timed_cost_s_[screening.trial.config] = screening.costs.timed_s;
  if (screening.costs.check_s > 0) check_cost_s_ = screening.costs.check_s;
  runner_.ledger().rebook(screening.costs.preparing_s, Expense::compiling);
  runner_.ledger().rebook(screening.costs.checking_s, Expense::checks);
}

void RunContext::set_clock(ClockKind clock) {
  clock_ = clock;
  std::vector<Trial> moved;
  for (const Trial& trial : trials_.all()) {
    if (trial.status == Status::ok && trial.clock != clock) moved.push_back(on_clock(trial, clock));
  }
  for (const Trial& trial : moved) {
    trials_.record(trial);
    observer_.on_trial(trial);
  }
}

bool RunContext::all_were_refused_as(const Reply& reply) const {
  if (!reply.bad_input || held_back_.size() != trials_.all().size()) return false;
  return held_back_.empty() || without_digits(held_back_.front().reason) == without_digits(*reply.bad_input);
}

bool RunContext::all_fail_alike() const {
  constexpr std::size_t telling_failures = 16;
  const std::vector<Trial>& all = trials_.all();
  if (specification_.builders == 0 || all.size() < telling_failures) return false;
  return std::ranges::all_of(all, [&](const Trial& trial) {
    return trial.status == Status::invalid && trial.reason == all.front().reason;
  });
}

void RunContext::require_sound_problem() const {
  if (!held_back_.empty()) throw InputError("{}", held_back_.front().reason);
  missing_metrics_.require_known_names();
}

bool RunContext::retry_slow_starter(double seconds) {
  const std::optional<Configuration> config = early_stopping_.slow_starter();
  if (!config || seconds <= 0 || check_is_broken_) return false;
  observer_.on_activity("giving a slow first launch more time: " + to_string(*config));
  return screen(*config, seconds).has_value();
}

bool RunContext::retry_unfairly_stopped() {
  // The finals need the other half.
  const double end_s = budget_.elapsed_s() + budget_.remaining_s() / 2;
  bool has_passed = false;
  for (const Configuration& config : early_stopping_.stopped_unfairly()) {
    if (!may_win(config)) continue;
    observer_.on_activity("trying again what a rejected configuration's time had stopped: " +
                          to_string(config));
    const double seconds = end_s - budget_.elapsed_s();
    if (const std::optional<Trial> trial = seconds > 0 ? screen(config, seconds) : std::nullopt) {
      has_passed = has_passed || trial->status == Status::ok;
      continue;
    }
    early_stopping_.forget(config);
    Trial stopped = *trials_.find(config);
    if (stopped.status != Status::timeout) continue;
    stopped.reason =
        "the time that stopped it was that of a configuration that was rejected later, and the budget left "
        "too little to try it again";
    record(stopped);
  }
  return has_passed;
}

void RunContext::record(Trial trial) {
  if (culprits_.contains(trial.config)) return;
  for (const Trial& held : std::exchange(held_back_, {})) observer_.on_trial(held);
  if (trial.status != Status::ok) trial.verified.reset();
  if (blame_warnings_.contains(trial.config)) add_warnings(trial, blame_warnings_.at(trial.config));
  const Trial* earlier = trials_.find(trial.config);
  const bool had_passed = earlier != nullptr && earlier->status == Status::ok;
  trials_.record(trial);
  if (had_passed && (trial.status != Status::ok || trial.verified == Verified::final))
    early_stopping_.forget(trial.config);
  if (had_passed && trial.status != Status::ok) early_stopping_.learn_anew(trials_);
  observer_.on_trial(trial);
}

void RunContext::record_late_failure(const Trial& outcome, const std::string& occasion) {
  Trial trial = *trials().find(outcome.config);
  trial.status = outcome.status;
  trial.reason = occasion.empty() ? outcome.reason : occasion + ": " + outcome.reason;
  drop_final_timing(trial);
  if (outcome.status == Status::out_of_memory)
    trial.peak_bytes = std::max(trial.peak_bytes, outcome.peak_bytes);
  record(trial);
}

double RunContext::timed_cost_s(const Trial& trial) const {
  const auto known = timed_cost_s_.find(trial.config);
  return known != timed_cost_s_.end() ? known->second : launch_cost_s(trial);
}

double RunContext::launch_cost_s(const Trial& trial) const {
  if (launch_cost_s_.contains(trial.config)) return launch_cost_s_.at(trial.config);
  // A resumed trial has only its time.
  constexpr double check_s = 0.002;
  return check_s + 1.1 * trial.time_ms.value_or(0) / 1000;
}

}  // namespace tune
