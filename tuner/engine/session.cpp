// Screens configurations and records trials.
#include "tuner/engine/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/standings.hpp"

namespace tune {
namespace {

// A first launch also loads code and faults pages in, hence the fixed allowances.
constexpr double loser_factor = 2;
constexpr double loser_allowance_ms = 25;
constexpr double cuda_loser_allowance_ms = 400;  // cuBLAS takes up to some 100 ms to load one kernel.
constexpr double stop_factor = 10;
constexpr double stop_allowance_s = 1;

constexpr int max_rejections_shown = 30;
constexpr const char* out_of_budget = "the budget ran out";

std::string variant_key(const Configuration& config) {
  return config.backend + "/" + config.variant;
}

bool has_own_clock(const Declaration& declaration, const Configuration& config) {
  return std::ranges::any_of(declaration.variants, [&](const VariantInfo& variant) {
    return variant.own_clock && variant.backend == config.backend && variant.name == config.variant;
  });
}

std::string flags_for(const Configuration& config) {
  std::string flags =
      fmt::format(" --backend {} --param {}", config.backend, shell_quote("variant=" + config.variant));
  for (const auto& [name, value] : config.parameters)
    flags += " --param " + shell_quote(name + "=" + to_string(value));
  return flags;
}

}  // namespace

Deadline::Limit timeout_limit(double timeout_s) {
  return {timeout_s, fmt::format("it took longer than the --timeout of {} s", timeout_s)};
}

Request make_request(Action action, const Configuration& config, int launches) {
  Request request;
  request.action = action;
  request.config = config;
  request.launches = launches;
  return request;
}

void add_warnings(Trial& trial, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    if (std::ranges::find(trial.warnings, warning) == trial.warnings.end()) trial.warnings.push_back(warning);
  }
}

std::vector<const Trial*> Session::candidates() const {
  std::vector<const Trial*> order = ranked(trials(), goal());
  std::erase_if(order, [&](const Trial* trial) { return excluded_.contains(trial->config); });
  return order;
}

Deadline Session::deadline() const {
  return {timeout_limit(header_.timeout_s), {}, {}};
}

void Session::learn_times(const Trial& trial) {
  if (trial.status != Status::ok || !trial.time_ms) return;
  for (const std::string& key : {trial.config.backend, variant_key(trial.config)}) {
    double& best = best_ms_.try_emplace(key, *trial.time_ms).first->second;
    best = std::min(best, *trial.time_ms);
  }
}

std::optional<Trial> Session::screen(const Configuration& config, double seconds) {
  while (trials_learnt_ < trials().all().size()) learn_times(trials().all()[trials_learnt_++]);
  Request request = make_request(Action::screen, config);
  Deadline limits = deadline();
  limits.request = {seconds, out_of_budget};
  // Under another goal a slow configuration may still win.
  if (goal().objective == Objective::time && !goal().min_power_w &&
      std::ranges::count(pinned_, config) == 0) {
    if (best_ms_.contains(config.backend))
      request.loser_ms = loser_factor * best_ms_[config.backend] +
                         (config.backend == "cuda" ? cuda_loser_allowance_ms : loser_allowance_ms);
    if (const auto best = best_ms_.find(variant_key(config));
        best != best_ms_.end() && !has_own_clock(pool_.declaration(), config)) {
      const double limit_s = stop_factor * best->second / 1000 + stop_allowance_s;
      limits.launch = {limit_s, fmt::format("after {} it was far slower than the best of its variant ({})",
                                            format_ms(1000 * limit_s), format_ms(best->second))};
    }
  }

  const Stopwatch watch;
  const Reply reply = pool_.run(request, limits);
  Trial trial = reply.trial;
  if (trial.status == Status::ok && goal().needs_energy()) {
    const Trial loop = pool_.run(make_request(Action::energy, config), limits).trial;
    if (loop.status != Status::ok) trial = loop;
    trial.energy_j = loop.energy_j;
    trial.power_w = loop.power_w;
  }
  if (trial.status == Status::timeout && trial.reason.find(out_of_budget) != std::string::npos)
    return std::nullopt;
  if (trial.status == Status::ok) trial.verified = Verified::screened;
  trial.samples_ms.clear();
  trial.cost_s = watch.seconds();
  launch_cost_s_[config] = reply.launch_cost_s;
  check_is_broken_ = check_is_broken_ || reply.broken_check;
  record(trial);
  return trial;
}

void Session::screen_pinned() {
  for (const Configuration& config : pinned_) {
    if (trials().find(config) != nullptr) continue;
    progress_.doing("checking the earlier winner " + to_string(config));
    screen(config, Deadline::never);
  }
}

void Session::record(Trial trial) {
  if (!header_.build.optimised) add_warnings(trial, {"the plugin was built without optimisation"});
  if (trial.status != Status::ok) {
    trial.verified.reset();
    trial.reason = Secrets().mask(trial.reason);
    if (++rejections_shown_ <= max_rejections_shown) {
      progress_.say(fmt::format("{}: {}: {}", name_of(trial.status), to_string(trial.config), trial.reason));
    }
    if (trial.status != Status::wrong && trial.status != Status::out_of_memory) {
      trial.reason += std::string(rerun_marker) + rerun_ + flags_for(trial.config);
    }
  }
  file_.append(trial);
}

void Session::record_late_failure(const Trial& outcome, const std::string& context) {
  Trial trial = *trials().find(outcome.config);
  trial.status = outcome.status;
  trial.reason = context + ": " + outcome.reason;
  trial.interval_ms.reset();
  trial.samples_ms.clear();
  if (outcome.status == Status::out_of_memory)
    trial.peak_bytes = std::max(trial.peak_bytes, outcome.peak_bytes);
  record(trial);
}

double Session::launch_cost_s(const Trial& trial) const {
  const auto known = launch_cost_s_.find(trial.config);
  return known != launch_cost_s_.end() ? known->second : 0.002 + 1.1 * trial.time_ms.value_or(0) / 1000;
}

}  // namespace tune
