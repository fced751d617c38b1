// Times the finalists afresh.
#include "tuner/engine/final_timing.hpp"

#include <fmt/core.h>

#include <random>

#include "base/text.hpp"
#include "results/stats/statistics.hpp"
#include "tuner/engine/interleave.hpp"

namespace tune {
namespace {

constexpr int least_rounds = 2;

class Entrant {
 public:
  Entrant(RunContext& context, ValueChecks& values, const Finalist& finalist, Trial checked)
      : context_(context), values_(values), finalist_(finalist), trial_(std::move(checked)) {
    trial_.samples_ms.clear();
  }

  [[nodiscard]] bool failed() const { return !context_.stands(finalist_.config); }

  SampleBlock next_round() {
    trial_.samples_ms.emplace_back();
    checked_index_ = static_cast<int>(std::random_device()() % static_cast<unsigned>(finalist_.samples));
    return {to_string(finalist_.config), finalist_.samples, [this](int index) { return sample(index); }};
  }

  [[nodiscard]] Trial finish() const {
    Trial trial = trial_;
    const Estimate time = estimate(trial.samples_ms);
    trial.verified = Verified::final;
    trial.time_ms = time.value;
    trial.interval_ms = time.interval;
    trial.cost_s = context_.trials().find(trial.config)->cost_s;
    for (const auto& [name, samples] : trial.samples)
      set_measurement(trial, name, estimate(samples, measure_named(name).scale).value);
    return trial;
  }

 private:
  std::optional<Trial> ask(const Request& request) {
    Trial outcome = values_.run(request).trial;
    if (outcome.status == Status::ok) return outcome;
    context_.record_late_failure(outcome, "while it was timed");
    return std::nullopt;
  }

  std::optional<double> sample(int index) {
    Request request{.action = Action::sample, .config = finalist_.config, .checked = index == checked_index_};
    if (failed()) return std::nullopt;
    if (index == 0) request.launches = finalist_.warm_ups;
    const std::optional<Trial> outcome = ask(request);
    if (!outcome || !outcome->time_ms) return std::nullopt;
    trial_.samples_ms.back().push_back(*outcome->time_ms);
    add_warnings(trial_, outcome->warnings);
    // A check reports its metrics only for a checked launch.
    const std::string& metric = context_.goal().metric;
    if (request.checked && outcome->metrics.contains(metric))
      trial_.samples[metric].push_back({outcome->metrics.at(metric)});
    if (index + 1 == finalist_.samples && context_.goal().needs_energy()) measure_energy();
    return outcome->time_ms;
  }

  void measure_energy() {
    const std::optional<Trial> loop = ask({.action = Action::energy, .config = finalist_.config});
    if (!loop || !loop->energy_j || !loop->power_w) return;
    trial_.samples["energy"].push_back({*loop->energy_j});
    trial_.samples["power"].push_back({*loop->power_w});
  }

  RunContext& context_;
  ValueChecks& values_;
  const Finalist& finalist_;
  Trial trial_;
  int checked_index_ = 0;  // The sample of this round that is checked whatever that costs.
};

}  // namespace

std::vector<Trial> time_finalists(RunContext& context, ValueChecks& values, const FinalPlan& plan,
                                  const std::map<Configuration, Trial>& checked) {
  std::vector<Entrant> entrants;
  entrants.reserve(plan.finalists.size());
  for (const Finalist& finalist : plan.finalists)
    entrants.emplace_back(context, values, finalist, checked.at(finalist.config));
  double round_s = 0;
  for (int round = 0; round < plan.rounds; ++round) {
    if (round >= least_rounds && context.budget().remaining_s() < 1.1 * round_s + plan.confirm_s) break;
    context.observer().on_activity(fmt::format("timing {}, round {} of {}",
                                               counted(entrants.size(), "finalist"), round + 1, plan.rounds));
    const double start_s = context.budget().elapsed_s();
    std::vector<SampleBlock> blocks;
    for (Entrant& entrant : entrants) {
      if (!entrant.failed()) blocks.push_back(entrant.next_round());
    }
    interleave(blocks);
    context.runner().retire();
    round_s = context.budget().elapsed_s() - start_s;
  }
  std::vector<Trial> timed;
  for (const Entrant& entrant : entrants) {
    if (!entrant.failed()) timed.push_back(entrant.finish());
  }
  return timed;
}

}  // namespace tune
