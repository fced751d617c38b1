// `tune import`: makes a run file of another tuner's results.
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/formats/import.hpp"
#include "results/store/labels.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/setup/run_destination.hpp"

namespace tune {

int import_command(const Arguments& arguments) {
  Paths paths;
  Options options;
  Provenance given;
  CommandLine line("tune import",
                   "Makes run files, marked as imported, of T4 results, Kernel Tuner caches and CSV tables.");
  line.add_paths("FILE", "Gzipped or not", paths);
  line.add_text("--plugin", "NAME", "What was tuned (from the file, or its name: KERNEL__DEVICE.csv)",
                given.kernel);
  line.add_options(options, {"machine", "set", "tag", "out"});
  line.parse(arguments);
  if (options.out.empty()) throw InputError("tune import needs --out");
  if (paths.size() > 1 && names_a_file(options.out))
    throw InputError("several files make several runs, so --out must be a folder");
  given.device = options.machine;
  for (const Assignment& setting : options.settings)
    given.problem[setting.name] = guess_value(setting.values.front());

  for (const std::filesystem::path& path : paths) {
    Run run = imported_run(read_recording(path), path, given);
    run.header.tune_version = TUNE_VERSION;
    run.header.tags = options.tags;
    const auto out =
        names_a_file(options.out) ? options.out : options.out / (series_file_stem(run.header) + ".jsonl");
    if (std::error_code unreadable; exists(out, unreadable))
      throw InputError("{} exists; choose another --out", out.string());
    write_file_atomically(out, run_text(run, false));
    const Trial* fastest = run.leader();
    print_result(
        printable(fmt::format(
            "{}: {} on {}, {}, {}", out.string(), case_label(run.header), run.header.machine,
            counted(run.trials.all().size(), "trial"),
            fastest != nullptr ? "the fastest " + format_ms(fastest->time_ms.value_or(0)) : "none correct")) +
        '\n');
    for (const std::string& note : run.summary->notes) remark("note: " + note);
  }
  return exit_done;
}

}  // namespace tune
