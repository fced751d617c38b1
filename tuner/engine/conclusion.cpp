// Ends a run: the finals, and what is measured of the winner alone.
#include "tuner/engine/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/plugins.hpp"
#include "tuner/engine/finals.hpp"

namespace tune {
namespace {

constexpr double ceilings_s = 0.4;
constexpr int few_trials = 10;

// A sweep names the crossover with and without transfers, so its best cuda configuration is timed both ways.
std::optional<double> time_the_other_way(Session& session) {
  const std::vector<const Trial*> order = session.candidates();
  const auto best = std::ranges::find_if(order, [](const Trial* trial) {
    return trial->config.backend == "cuda" && trial->verified == Verified::final;
  });
  if (best == order.end()) return std::nullopt;
  const Stopwatch watch;
  session.progress().doing("timing the best cuda configuration with and without transfers");
  session.pool().toggle_transfers();
  const Trial trial =
      session.pool().run(make_request(Action::screen, (*best)->config), session.deadline()).trial;
  session.pool().toggle_transfers();
  session.pause_budget(watch.seconds());
  return trial.status == Status::ok ? trial.time_ms : std::nullopt;
}

void measure_energy(Session& session, const Configuration& winner) {
  Trial trial = *session.trials().find(winner);
  if (trial.energy_j) return;
  const Stopwatch watch;
  session.progress().doing("measuring the winner's energy");
  const Trial loop = session.pool().run(make_request(Action::energy, winner), session.deadline()).trial;
  session.pause_budget(watch.seconds());
  trial.energy_j = loop.energy_j;
  trial.power_w = loop.power_w;
  if (loop.status == Status::ok) {
    session.record(trial);
  } else {
    session.record_late_failure(loop, "while its energy was measured");
  }
}

}  // namespace

void conclude(Session& session, const Space& space, const Options& options, Summary& summary) {
  const Header& header = session.header();
  const bool searched = header.kind == RunKind::search;
  if (searched) summary.default_config = space.configuration(space.default_point());
  summary.space_size = space.size();
  const auto tried = std::ranges::count_if(
      session.trials().all(), [&](const Trial& trial) { return space.find(trial.config).has_value(); });
  summary.exhausted = searched && space.listed() && static_cast<double>(tried) == space.size();
  if (session.check_is_broken()) {
    summary.notes.emplace_back(
        "the search was abandoned: nothing can be trusted until the plugin's check is mended");
    return;
  }
  if (searched && !summary.exhausted && tried < few_trials && session.remaining_s() > 0 &&
      std::cmp_less(tried, options.max_trials.value_or(few_trials))) {
    summary.notes.push_back(
        fmt::format("the budget left time for only {}, since the finals need {}: raise it",
                    counted(tried, "trial"), format_ms(1000 * session.remaining_s())));
  }
  run_finals(session, summary.default_config.value_or(Configuration{}), options.sanitize, summary);
  const std::string backend = summary.best ? summary.best->backend : "";
  if (options.energy && backend == "cuda" && header.gpu->has_energy_counter)
    measure_energy(session, *summary.best);
  if (is_sweep(options)) summary.cuda_other_way_ms = time_the_other_way(session);
  session.pool().retire();
  if (backend == "cpu" && (header.flops || header.bytes) && session.remaining_s() > ceilings_s)
    summary.cpu_ceilings = probe_cpu_ceilings();
  if (const double over_s = -session.remaining_s(); over_s > 0.05) {
    summary.notes.push_back(fmt::format("the budget was overrun by {}: checking the result needed that",
                                        format_ms(1000 * over_s)));
  }
}

}  // namespace tune
