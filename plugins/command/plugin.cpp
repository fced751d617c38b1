// Tunes any program through its build and run commands.
#include <tune/plugin.hpp>

#include "plugins/command/builds.hpp"
#include "plugins/command/opening.hpp"

namespace command {
namespace {

void open(tune::Problem& problem) {
  const std::shared_ptr<Runner> runner = open_program(problem, read_recipe(problem));
  const Recipe& recipe = runner->recipe();
  tune::Variant& variant =
      problem.variant("external", "command", recipe.may_time_itself() ? TUNE_OWN_CLOCK : 0);
  variant.build([&problem, runner](tune::ConfiguredStage& stage) {
    build_for_later(problem, runner->recipe(), values_of(stage, runner->recipe().description));
  });
  variant.prepare([runner](tune::Trial& setup) -> tune::Launch {
    runner->prepare(values_of(setup, runner->recipe().description));
    return [runner](tune::Trial& trial) {
      const Outcome outcome = runner->launch();
      trial.report(outcome.time_ms, outcome.peak_bytes);
      for (const auto& [name, time_ms] : runner->benchmarks_ms()) trial.report_part(name, time_ms);
    };
  });
  common::declare_parameters(variant, recipe.description.parameters);
}

}  // namespace
}  // namespace command

TUNE_PLUGIN(
        .name = "command", .summary = "any program, by its build and run commands in a --config file",
        .describe = [](tune::Settings& settings) { common::describe_keys(settings, command::keys); },
        .open = command::open, .builds = true, .is_bad_input = command::is_bad_input)
