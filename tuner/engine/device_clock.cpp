// Decides when the device clock ranks a run, and keeps it from hiding work.
#include "tuner/engine/device_clock.hpp"

#include <algorithm>
#include <cmath>

#include "results/records/backends.hpp"

namespace tune {
namespace {

// Launching costs about 5 us, and varies by a tenth of that. Above this it blurs no difference of 1%.
constexpr double blurred_launch_ms = 0.1;
// Of a leader that short, rivals up to this many times slower can reach the finals.
constexpr double screened_factor = 3;

// A plugin's launch looks up its buffers and parameters, which may take so long in all of its configurations.
constexpr double most_common_work_ms = 0.003;
// An interpreter takes far longer to reach its first kernel, and varies by a share of that.
constexpr double most_interpreted_work_ms = 0.15;
constexpr double interpreter_noise_share = 0.3;
// Beyond that, the launch clock cannot tell less work than this from its own noise.
constexpr double least_hidden_ms = 0.0015;
constexpr double least_hidden_share = 0.02;

// A backend on the host competes if a screening cannot tell it from a winner.
constexpr double competing_factor = 1.5;

}  // namespace

double span_limit_ms(const Specification& specification) {
  if (!specification.clock) return screened_factor * blurred_launch_ms;
  return specification.clock == ClockKind::device ? 1 : 0;
}

std::vector<bool> has_fair_span(const std::vector<BothTimes>& rivals, double launching_ms,
                                bool is_interpreted) {
  const auto excess_ms = [&](const BothTimes& one) { return one.launch_ms - launching_ms - one.span_ms; };
  // Alone, one gets the benefit of the doubt. Among others, none may do notably more than the leanest.
  double common_ms = is_interpreted ? most_interpreted_work_ms : most_common_work_ms;
  for (const BothTimes& one : rivals) {
    if (one.span_ms > 0 && (is_interpreted || one.launch_ms < screened_factor * blurred_launch_ms))
      common_ms = std::clamp(excess_ms(one), 0.0, common_ms);
  }
  std::vector<bool> is_fair;
  for (const BothTimes& one : rivals) {
    const double noise_ms =
        std::max({least_hidden_ms, least_hidden_share * one.launch_ms, interpreter_noise_share * common_ms});
    // Tracing slows the host, which widens the gaps between many short kernels. But if an empty kernel
    // seems to take longer than this whole launch, it is that time which is off.
    const bool is_inflated = excess_ms(one) < -most_common_work_ms - noise_ms && launching_ms < one.launch_ms;
    is_fair.push_back(one.span_ms > 0 && !is_inflated && excess_ms(one) <= common_ms + noise_ms);
  }
  return is_fair;
}

double without_launching_ms(double launch_ms, double launching_ms) {
  // One that launches nothing can take less than launching would.
  constexpr double least_share = 0.1;
  return std::max(launch_ms - launching_ms, least_share * launch_ms);
}

double screened_span_ms(const BothTimes& times, double launching_ms, bool is_interpreted) {
  if (has_fair_span({times}, launching_ms, is_interpreted).front()) return times.span_ms;
  const double rest_ms = without_launching_ms(times.launch_ms, launching_ms);
  // A disturbed `launching_ms` makes the rest far too short, and a false leader keeps the true one out of the
  // finals. So only a span that exceeds the whole launch is taken to be inflated.
  return times.span_ms <= times.launch_ms ? std::max(rest_ms, times.span_ms) : rest_ms;
}

ClockChoice choose_clock(const Specification& specification, const std::vector<const Trial*>& candidates) {
  if (specification.clock == ClockKind::launch) return {};
  double device_best_ms = HUGE_VAL;
  double host_best_ms = HUGE_VAL;
  for (const Trial* trial : candidates) {
    const double launch_ms = trial->launch_ms.value_or(trial->time_ms.value_or(HUGE_VAL));
    double& best_ms = backend_traits(trial->config.backend).has_device ? device_best_ms : host_best_ms;
    best_ms = std::min(best_ms, launch_ms);
  }
  const bool was_asked = specification.clock == ClockKind::device;
  if (host_best_ms <= competing_factor * device_best_ms) {
    if (!was_asked || std::isinf(device_best_ms)) return {};
    return {.note =
                "the CPU competes with the GPU here, so the times are on the launch clock, where both pay "
                "their whole cost"};
  }
  if (was_asked || device_best_ms < blurred_launch_ms) return {.clock = ClockKind::device};
  return {};
}

}  // namespace tune
