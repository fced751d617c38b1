// `tune check`: puts a candidate through the whole gate, and times it beside its reference.
#include "base/error.hpp"
#include "base/scratch_folder.hpp"
#include "harness/client/plugins.hpp"
#include "tuner/cli/check_verdict.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/setup/problems.hpp"
#include "tuner/setup/tuning.hpp"

namespace tune {

int check_command(const Arguments& arguments) {
  const Stopwatch clock;
  Options options;
  std::string candidate;
  std::string reference;
  CommandLine line(
      "tune check",
      "Judges a candidate against its reference, in KernelBench's convention. Exits with 0 if it is "
      "right, and with 1 if that is not established.");
  line.add_positional("CANDIDATE", "A Python file with the class ModelNew", candidate, true);
  line.add_text("--reference", "FILE", "A Python file with Model, get_inputs and get_init_inputs", reference);
  line.add_option(
      "--tolerance", "1e-3", "The error allowed, both relative and absolute (by the types)",
      [&](const std::string& text) {
        const std::string table = fmt::format(R"({{"relative":{0},"absolute":{0}}})", text);
        options.settings.push_back({.name = "tolerance", .values = {table}, .origin = "--tolerance"});
      });
  line.add_options(options, {"backend", "device", "seed", "timeout", "finals", "clock", "max-memory",
                             "sanitize", "out", "json", "verbose"});
  line.parse(arguments);
  if (reference.empty()) throw InputError("name the file with the class Model with --reference");

  options.plugin = plugin_with_setting("candidate");
  options.settings.push_back(
      {.name = "candidate", .values = {candidate}, .origin = "the candidate", .has_types = true});
  options.settings.push_back(
      {.name = "model", .values = {reference}, .origin = "--reference", .has_types = true});
  options.verify = true;
  options.default_cannot_win = true;
  const ScratchFolder scratch;
  const bool keeps_run = !options.out.empty();
  if (!keeps_run) options.out = scratch.path();

  const Environment environment = probe_environment(options);
  const Values settings = resolve_problems(environment.plugin, options.settings).all.front();
  Progress progress(options.verbose);
  progress.be_brief();
  const Outcome outcome = tune_problem(environment, options, settings, nullptr, progress, clock);
  progress.clear();
  if (outcome.stopped_by) std::rethrow_exception(outcome.stopped_by);
  CheckVerdict verdict = verdict_of(outcome.run);
  if (keeps_run) verdict.run_file = outcome.path;
  print_result(options.json ? verdict_json(verdict) : verdict_text(verdict));
  return verdict.correct ? exit_done : exit_bad_answer;
}

}  // namespace tune
