// `tune --plugin NAME`: searches each problem and prints its result.
#include "results/error.hpp"
#include "results/run_file.hpp"
#include "results/summary_text.hpp"
#include "tuner/cli/command_line.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/loop/problems.hpp"
#include "tuner/loop/provenance.hpp"
#include "tuner/loop/tuning.hpp"

namespace tune {

int search_command(const Arguments& arguments, const std::string& other_commands) {
  Stopwatch clock;
  Options options;
  CommandLine line("tune", "Finds the fastest configuration of a workload that is also correct.", other_commands);
  line.add_tuning_options(options, false);
  line.parse(arguments);

  const Bench bench = set_up_bench(options);
  const Problems problems = resolve_problems(bench.plugin, options.settings);
  if (problems.all.size() > 1 && names_a_file(options.out)) {
    throw InputError("a sweep writes a run file for each value, so --out must be a folder, not {}", options.out.string());
  }
  Progress progress(options.verbose);
  int status = exit_done;
  for (const Values& settings : problems.all) {
    const Outcome outcome = tune_problem(bench, options, settings, progress, clock);
    clock = {};
    progress.clear();
    if (!options.json) progress.say("");
    print_result(options.json ? result_json(outcome.run, outcome.path) + '\n' : summary_text(outcome.run, outcome.path));
    if (outcome.stopped_by) std::rethrow_exception(outcome.stopped_by);
    if (outcome.run.best() != nullptr) continue;
    status = exit_bad_answer;
    if (options.json) progress.say(why_no_winner(outcome.run));
  }
  return status;
}

}  // namespace tune
