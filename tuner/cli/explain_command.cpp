// `tune explain`: why a run's winner is as fast as it is.
#include "base/error.hpp"
#include "base/system.hpp"
#include "harness/client/plugins.hpp"
#include "results/records/backends.hpp"
#include "results/report/explain/explanation_tables.hpp"
#include "results/store/identity.hpp"
#include "results/store/labels.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/recorded_problem.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/cli/terminal_text.hpp"
#include "tuner/explain/explaining.hpp"

namespace tune {
namespace {

Explanation measure_explanation(const Entry& entry, const Options& given) {
  Options options = recorded_options(entry, given, Trust::own_runs);
  const std::vector<Assignment> asked = std::exchange(options.parameters, {});
  const Header& header = entry.run.header;
  if (!header.gpu)
    options.parameters.push_back(
        {.name = "backend", .values = {std::string(cpu_backend().name)}, .origin = entry.path});
  const Environment environment = probe_environment(options);
  if (environment.plugin.name != header.plugin)
    throw InputError("{} is a run of {}, not of {}", entry.path.string(), header.plugin,
                     environment.plugin.name);
  Header here;
  here.cpu = environment.cpu;
  here.gpu = environment.gpu;
  if (!same_hardware(header, here))
    throw InputError(
        "{} is a run on {}, which this machine is not: explain it there, and the findings stay in the file",
        entry.path.string(), header.machine);
  Progress progress(options.verbose);
  return explain_run(environment, options, entry.run, asked, progress);
}

// The record does not answer one who names something to measure.
bool asks_to_measure(const Options& given) {
  return !given.parameters.empty() || !given.settings.empty() || !given.plugin.empty() || given.device ||
         !given.config_file.empty();
}

// A run that cannot be written to is still explained.
void keep_explanation(const Entry& entry, Summary summary, const Explanation& explanation) {
  summary.explanation = explanation;
  // A redacted run stays so.
  Redaction redaction(entry.run.header.redacted.empty() ? Privacy::none : Privacy::standard);
  redaction.learn_host(host_name());
  summary.explanation = redaction.apply(Run{.summary = summary}).summary->explanation;
  try {
    RunFile::resume(entry.path, entry.run.header, [](const Header& stored, const Header& read) {
      if (stored.started != read.started) throw InputError("another run has replaced it");
    }).append(summary);
  } catch (const InputError& error) {
    remark(fmt::format("warning: the findings are not kept: {}", error.what()));
  }
}

}  // namespace

int explain_command(const Arguments& arguments) {
  std::string path;
  Options given;
  bool recorded = false;
  CommandLine line("tune explain",
                   "Profiles a run's winner and its default, or what --param names, and keeps the findings "
                   "in the run file.");
  line.add_positional("RUN", "A run file", path, true);
  line.add_options(given,
                   {"param", "backend", "plugin", "input", "set", "device", "timeout", "json", "verbose"});
  add_description_flag(line, given);
  line.add_switch("--recorded", "Show what the run file holds, and measure nothing", recorded);
  line.parse(arguments);
  if (recorded)
    line.refuse({"--param", "--backend", "--plugin", "--input", "--device", "--config", "--set", "--timeout",
                 "--verbose"},
                "beside --recorded, which measures nothing and so takes no --param or the like");

  const Entry entry{path, read_run(path)};
  if (!entry.run.summary) throw InputError("{} is unfinished; finish it with --resume", path);
  if (entry.run.best() == nullptr) throw InputError("{} has no checked winner to explain", path);
  require_meaningful_flags({&entry}, given);
  std::optional<Explanation> explanation = entry.run.summary->explanation;
  if (!recorded) {
    try {
      explanation = measure_explanation(entry, given);
      keep_explanation(entry, *entry.run.summary, *explanation);
    } catch (const NothingToExplain& failure) {
      remark(fmt::format("tune: {}", failure.what()));
      return exit_bad_answer;
    } catch (const InputError& error) {
      if (!explanation || asks_to_measure(given)) throw;
      remark(fmt::format("note: these are the recorded findings, since nothing can be measured: {}",
                         error.what()));
    }
  }
  if (!explanation) throw InputError("{} holds no findings yet; explain it without --recorded", path);
  const std::string lead = fmt::format("{} on {}, profiled {}", case_label(entry.run.header),
                                       entry.run.header.machine, explanation->measured);
  print_result(given.json
                   ? explanation_json(*explanation) + '\n'
                   : as_terminal_text({"", lead, explanation_tables(entry.run.header, *explanation), ""}));
  return exit_done;
}

}  // namespace tune
