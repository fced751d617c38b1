// Keeps configurations from profiting by an earlier launch.
#include "tuner/engine/value_checks.hpp"

#include <fmt/core.h>

#include "base/units.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

// A verdict takes so many sets of new values, in each of two processes.
constexpr int first_sights = 9;

}  // namespace

bool ValueChecks::reject(const Trial& failure) {
  context_.record_late_failure(failure, "");
  return false;
}

void ValueChecks::compute_reference() {
  const Declaration& declaration = context_.runner().declaration();
  if (declaration.has_inputs) probes_.has_reference(declaration.generated ? second_seed : scrambled_values);
}

bool ValueChecks::check(const Configuration& config) {
  const auto [entry, is_new] = findings_.try_emplace(config);
  ValueFindings& findings = entry->second;
  if (!is_new) return !findings.failure;
  if (backend_traits(config.backend).runs_outside_worker) {
    findings.detail = "a program's inputs are its own, so they stayed the same in every launch";
  } else if (!context_.runner().declaration().has_inputs) {
    findings.detail = "the problem has no input buffer whose values could change";
  } else {
    context_.observer().on_activity("changing the input values of " + to_string(config));
    findings = examine_values(context_, probes_, config);
  }
  return !findings.failure || reject(*findings.failure);
}

bool ValueChecks::check_first_sight(const Configuration& config) {
  if (timed_at_first_sight_.contains(config)) return true;
  bool& was_timed = timed_at_first_sight_[config];
  const std::optional<Instance>& other = findings_.at(config).other_values;
  if (!other) return true;
  Instance values = *other;
  if (values == second_seed) {
    // Shrunk values are the safer, but leave integers as they are.
    const bool can_shrink =
        probes_.can_take(config, shrunk_values) && !findings_.at(config).has_integer_inputs;
    values = can_shrink ? shrunk_values : scrambled_values;
  }
  if (!probes_.can_take(config, values)) return true;
  Reply reply;
  for (int attempt = 0; attempt < 2; ++attempt) {
    Instance unseen = values;
    unseen.change_step = std::exchange(steps_taken_, steps_taken_ + first_sights);
    reply = probes_.run({.action = Action::first_sight, .config = config, .launches = first_sights}, unseen);
    if (reply.on_other_values) {
      probes_.rule_out(config, values);
      return true;
    }
    if (reply.trial.status != Status::ok) {
      reply.trial.reason = "after a launch on other input values: " + reply.trial.reason;
      return reject(reply.trial);
    }
    was_timed = true;
    if (!reply.first_and_repeat_ms) return true;
    context_.runner().retire();
  }
  const auto [first_ms, repeat_ms] = *reply.first_and_repeat_ms;
  return reject(
      {.config = config,
       .status = Status::wrong,
       .reason = fmt::format("it profits from an earlier launch: it took {} on input values that were new to "
                             "it, and {} when it met them again",
                             format_ms(first_ms), format_ms(repeat_ms))});
}

Reply ValueChecks::run(Request request) {
  ValueFindings& findings = findings_.at(request.config);
  if (!findings.other_values) return context_.run(request, context_.deadline());
  Instance values = *findings.other_values;
  // Every launch of a burst counts, so the other values must cost what the problem's own do.
  if (request.action == Action::energy && probes_.can_take(request.config, shrunk_values))
    values = shrunk_values;
  // A timing worker would run the check a second time for each finalist.
  if (findings.passes_their_check && request.action == Action::verify) {
    request.other_outputs = OtherOutputs::checked;
  } else if (findings.outputs_move) {
    request.other_outputs = OtherOutputs::different;
  }
  Reply reply = probes_.run(request, values);
  if (!reply.on_other_values || values == second_seed) return reply;
  probes_.rule_out(request.config, values);
  if (values == findings.other_values)
    findings = {.detail = "it failed at times on changed values, which may be no valid input: " +
                          reply.trial.reason};
  request.other_outputs = OtherOutputs::unjudged;
  return context_.run(request, context_.deadline());
}

Promise ValueChecks::promise(const Configuration& config) const {
  const ValueFindings& findings = findings_.at(config);
  Promise promise{
      .name = "follows its inputs", .established = findings.established, .detail = findings.detail};
  if (!promise.established) return promise;
  promise.established = findings.other_values && timed_at_first_sight_.at(config);
  if (promise.established) {
    promise.detail += ", and new values did not slow it";
  } else {
    promise.detail += ", but it could not be timed on values that it had never seen";
  }
  return promise;
}

}  // namespace tune
