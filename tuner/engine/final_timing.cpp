// Times the finalists afresh.
#include "tuner/engine/final_timing.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "results/stats/statistics.hpp"
#include "tuner/engine/interleave.hpp"

namespace tune {
namespace {

constexpr int least_rounds = 2;

class Entrant {
 public:
  Entrant(Session& session, const Finalist& finalist, Trial checked)
      : session_(session), finalist_(finalist), trial_(std::move(checked)) {
    trial_.samples_ms.clear();
  }

  [[nodiscard]] bool failed() const { return failed_; }

  SampleBlock next_round() {
    trial_.samples_ms.emplace_back();
    return {to_string(finalist_.config), finalist_.samples, [this](int index) { return sample(index); }};
  }

  [[nodiscard]] Trial finish() const {
    Trial trial = trial_;
    const Estimate time = estimate(trial.samples_ms);
    trial.verified = Verified::final;
    trial.time_ms = time.value;
    trial.interval_ms = time.interval;
    trial.cost_s = session_.trials().find(trial.config)->cost_s;
    if (trial.samples.contains("energy")) {
      trial.energy_j = estimate(trial.samples["energy"]).value;
      trial.power_w = estimate(trial.samples["power"]).value;
    }
    return trial;
  }

 private:
  std::optional<Trial> ask(const Request& request) {
    Trial outcome = session_.pool().run(request, session_.deadline()).trial;
    if (outcome.status == Status::ok) return outcome;
    failed_ = true;
    session_.record_late_failure(outcome, "while it was timed");
    return std::nullopt;
  }

  std::optional<double> sample(int index) {
    Request request = make_request(Action::sample, finalist_.config, index == 0 ? finalist_.warm_ups : 0);
    request.checked = index + 1 == finalist_.samples;
    const std::optional<Trial> outcome = ask(request);
    if (!outcome || !outcome->time_ms) return std::nullopt;
    Trial& trial = trial_;
    trial.samples_ms.back().push_back(*outcome->time_ms);
    add_warnings(trial, outcome->warnings);
    if (request.checked && session_.goal().needs_energy()) measure_energy();
    return outcome->time_ms;
  }

  void measure_energy() {
    const std::optional<Trial> loop = ask(make_request(Action::energy, finalist_.config));
    if (!loop || !loop->energy_j || !loop->power_w) return;
    trial_.samples["energy"].push_back({*loop->energy_j});
    trial_.samples["power"].push_back({*loop->power_w});
  }

  Session& session_;
  const Finalist& finalist_;
  Trial trial_;
  bool failed_ = false;
};

}  // namespace

std::vector<Trial> time_finalists(Session& session, const FinalPlan& plan,
                                  const std::map<Configuration, Trial>& checked) {
  std::vector<Entrant> entrants;
  entrants.reserve(plan.finalists.size());
  for (const Finalist& finalist : plan.finalists)
    entrants.emplace_back(session, finalist, checked.at(finalist.config));
  double round_s = 0;
  for (int round = 0; round < plan.rounds; ++round) {
    if (round >= least_rounds && session.remaining_s() < 1.1 * round_s + plan.confirm_s) break;
    session.progress().doing(fmt::format("timing {}, round {} of {}", counted(entrants.size(), "finalist"),
                                         round + 1, plan.rounds));
    const Stopwatch watch;
    std::vector<SampleBlock> blocks;
    for (Entrant& entrant : entrants) {
      if (!entrant.failed()) blocks.push_back(entrant.next_round());
    }
    interleave(blocks);
    session.pool().retire();
    round_s = watch.seconds();
  }
  std::vector<Trial> timed;
  for (const Entrant& entrant : entrants) {
    if (!entrant.failed()) timed.push_back(entrant.finish());
  }
  return timed;
}

}  // namespace tune
