// Records and shows trials.
#include "tuner/setup/run_recorder.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "results/report/phrases.hpp"
#include "tuner/engine/run_context.hpp"
#include "tuner/setup/assignment.hpp"

namespace tune {
namespace {

constexpr std::size_t max_shown_bytes = 240;  // Of a configuration.

}  // namespace
namespace {

constexpr int max_rejections_shown = 30;

std::string flags_for(const Configuration& config) {
  std::string flags = fmt::format(" --backend {} --param {}", config.backend,
                                  shell_quote(list_argument(assignment_of("variant", config.variant, ""))));
  for (const auto& [name, value] : config.parameters)
    flags += " --param " + shell_quote(list_argument(assignment_of(name, value, "")));
  return flags;
}

}  // namespace

void RunRecorder::on_trial(const Trial& trial) {
  Trial record = trial;
  if (!file_.run().header.build.optimised)
    add_warnings(record, {"the plugin was built without optimisation"});
  if (trial.status != Status::ok) {
    record.reason = secrets_.mask(trial.reason);
    ++rejections_;
    if (rejections_ <= max_rejections_shown)
      progress_.say(fmt::format("{}: {}: {}", name_of(trial.status),
                                shorten(to_string(trial.config), max_shown_bytes), record.reason));
    // Alone, one that only damages others would pass.
    if (trial.status != Status::out_of_memory && !trial.reason.starts_with(damage_reason))
      record.reason += std::string(rerun_marker) + rerun_ + flags_for(trial.config);
  }
  file_.append(record);
}

void RunRecorder::on_new_best(std::size_t number, const Trial& trial) {
  progress_.say(fmt::format("trial {}: {}: {}", number, goal_figure(trial, file_.run().header.goal),
                            shorten(to_string(trial.config), max_shown_bytes)));
}

}  // namespace tune
