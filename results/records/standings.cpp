// Orders a run's trials by its goal.
#include "results/records/standings.hpp"

#include <algorithm>

#include "results/records/backends.hpp"
#include "results/records/requirements.hpp"

namespace tune {

std::optional<double> objective_score(const Trial& trial, const Goal& goal) {
  if (trial.status != Status::ok) return std::nullopt;
  const Measure measure = measure_of(goal);
  const std::optional<double> value = measured_value(trial, measure.name);
  if (value && measure.direction == Direction::maximize) return -*value;
  return value;
}

std::optional<double> score(const Trial& trial, const Goal& goal) {
  if (goal.min_power_w && !(trial.power_w >= goal.min_power_w)) return std::nullopt;
  return missed_by(trial, goal).empty() ? objective_score(trial, goal) : std::nullopt;
}

bool has_exact_objective(const Trial& trial, const Goal& goal) {
  const std::string name = measure_of(goal).name;
  if (!is_metric(name)) return name == "memory";
  const Measurement measured = measurement_of(trial, name).value_or(Measurement{});
  const auto is_steady = [&](const std::vector<double>& process) {
    return std::ranges::count(process, measured.value) == std::ssize(process);
  };
  return measured.samples.size() > 1 && std::ranges::all_of(measured.samples, is_steady);
}

std::vector<const Trial*> ranked(const Trials& trials, const Goal& goal) {
  struct Ranked {
    std::pair<double, double> key;
    const Trial* trial;
  };
  std::vector<Ranked> scored;
  for (const Trial& trial : trials.all()) {
    if (const std::optional<double> value = score(trial, goal))
      scored.push_back({.key = {*value, trial.time_ms.value_or(0)}, .trial = &trial});
  }
  std::ranges::stable_sort(scored, {}, &Ranked::key);
  std::vector<const Trial*> order(scored.size());
  std::ranges::transform(scored, order.begin(), &Ranked::trial);
  return order;
}

const Trial* best_of_backend(const Run& run, const std::string& backend) {
  if (run.best() != nullptr && run.best()->config.backend == backend) return run.best();
  const Trial* screened = nullptr;
  for (const Trial* trial : ranked(run.trials, run.header.goal)) {
    if (trial->config.backend != backend) continue;
    if (trial->verified == Verified::final) return trial;
    if (screened == nullptr) screened = trial;
  }
  return screened;
}

std::optional<CeilingShare> nearest_ceiling(const Run& run, const Trial& trial) {
  std::string unit = "fp32";
  std::optional<Ceilings> ceilings;
  if (backend_traits(trial.config.backend).has_device && run.header.gpu) ceilings = run.header.gpu->ceilings;
  if (backend_traits(trial.config.backend).runs_on_cpu && run.summary) ceilings = run.summary->cpu_ceilings;
  if (ceilings && run.summary && run.summary->explanation) {
    for (const Profile& profile : run.summary->explanation->profiles) {
      if (profile.config != trial.config || !profile.device || profile.device->main_unit() == nullptr)
        continue;
      ceilings->flops_per_s = profile.device->main_unit()->ceiling_per_s;
      unit = profile.device->main_unit()->name;
    }
  }
  if (!ceilings || ceilings->flops_per_s <= 0 || ceilings->bytes_per_s <= 0 || !(trial.time_ms > 0))
    return std::nullopt;
  const double arithmetic_s = run.header.flops.value_or(0) / ceilings->flops_per_s;
  const double transfer_s = run.header.bytes.value_or(0) / ceilings->bytes_per_s;
  const double floor_s = std::max(arithmetic_s, transfer_s);
  if (floor_s <= 0) return std::nullopt;
  return CeilingShare{.share = 1000 * floor_s / *trial.time_ms,
                      .ceiling = arithmetic_s > transfer_s ? unit : "bandwidth"};
}

std::optional<double> share_of_ceiling(const Run& run, const Trial& trial) {
  const std::optional<CeilingShare> nearest = nearest_ceiling(run, trial);
  return nearest ? std::optional(nearest->share) : std::nullopt;
}

double peak_noise_bytes(const Trial& trial) {
  constexpr double resident_noise_bytes = 1 << 20;
  return backend_traits(trial.config.backend).runs_outside_worker ? resident_noise_bytes : 0;
}

std::vector<const Trial*> time_memory_front(const Run& run) {
  const Goal& goal = run.header.goal;
  const Goal by_time{.min_power_w = goal.min_power_w, .requirements = goal.requirements};
  auto order = ranked(run.trials, by_time);
  // A screened time that is lower than the winner's is a lucky sample, not a better point.
  const auto winner = std::ranges::find(order, run.best());
  if (measure_of(goal).name == "time" && winner != order.end()) {
    std::rotate(order.begin(), winner, winner + 1);
  }
  std::vector<const Trial*> front;
  double limit = 0;
  for (const Trial* trial : order) {
    if (!trial->peak_bytes) continue;
    // Host and device memory are not traded for each other.
    if (!front.empty() && trial->config.backend != front.front()->config.backend) continue;
    const auto peak = static_cast<double>(*trial->peak_bytes);
    if (!front.empty() && peak >= limit) continue;
    front.push_back(trial);
    limit = std::min(0.95 * peak, peak - peak_noise_bytes(*trial));
  }
  if (front.size() < 2) front.clear();
  return front;
}

}  // namespace tune
