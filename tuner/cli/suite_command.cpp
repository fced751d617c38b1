// `tune suite`: makes a run of each benchmark of a Google Benchmark program.
#include <algorithm>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/client/plugins.hpp"
#include "results/compare/machine_speed.hpp"
#include "results/report/phrases.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/cli/verdict_output.hpp"
#include "tuner/setup/benchmark_folder.hpp"
#include "tuner/setup/checkout.hpp"
#include "tuner/setup/origin.hpp"
#include "tuner/setup/provenance.hpp"
#include "tuner/setup/run_destination.hpp"
#include "tuner/suite/benchmark_flags.hpp"
#include "tuner/suite/suite_gpu.hpp"
#include "tuner/suite/suite_runs.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

constexpr double default_suite_timeout_s = 300;

struct SuiteOptions {
  Options options;
  std::string program;
  std::string old_program;
  std::string name;
  std::string commit;
  std::string branch;
  std::string format;
  Arguments program_arguments;
  CompareOptions comparing;
  Privacy privacy = Privacy::standard;
};

SuiteOptions parse_suite_options(const Arguments& arguments) {
  SuiteOptions given;
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) given.program_arguments.assign(dashes + 1, arguments.end());
  CommandLine line(
      "tune suite",
      "Runs an unchanged Google Benchmark program in several processes, and writes a run for each "
      "benchmark. Exits with 1 if one fails.",
      "What follows -- goes to the program, as in: tune suite ./bench --out runs -- --benchmark_filter=Sort");
  line.add_positional("PROGRAM", "The program", given.program, true);
  line.add_text("--against", "OLD_PROGRAM", "Take turns with this build, and exit as tune compare does",
                given.old_program);
  line.add_options(given.options, {"out", "budget", "timeout", "machine", "tag", "json"});
  line.add_text("--name", "NAME", "Of the suite (the program's file name)", given.name);
  add_origin_options(line, given.commit, given.branch);
  add_compare_options(line, given.comparing);
  line.add_text("--format", "NAME", std::string("Of the verdict: ") + verdict_formats, given.format);
  add_privacy(line, given.privacy);
  line.parse({arguments.begin(), dashes});
  if (given.old_program.empty())
    line.refuse({"--threshold", "--strict", "--format", "--redact"}, "without --against");
  if (given.options.json) line.refuse({"--format"}, "beside --json");
  given.format = verdict_format(given.options.json ? "json" : given.format, "");
  if (names_a_file(given.options.out))
    throw InputError("each benchmark gets a run, so --out must be a folder");
  return given;
}

Header suite_header(const SuiteOptions& given, const SuiteGpu& gpu) {
  Header header{.kind = RunKind::suite};
  stamp_as_new(header);
  header.plugin = given.name.empty() ? fs::path(given.program).filename().string() : given.name;
  if (const std::string own = join(own_arguments(given.program_arguments), " "); !own.empty())
    header.problem["arguments"] = may_hold_secret("arguments", own) ? text_digest(own) : own;
  header.budget_s = given.options.budget_s;
  header.timeout_s = given.options.timeout_s.value_or(default_suite_timeout_s);
  gpu.describe(header);
  if (!given.options.machine.empty()) header.machine = given.options.machine;
  header.tags = given.options.tags;
  return header;
}

Header with_program(Header header, const BenchmarkProgram& program) {
  header.plugin_path = program.path();
  header.plugin_hash = hash_file(program.path());
  return header;
}

// The checkout that holds the program, or else the working directory.
fs::path checkout_of(const fs::path& program) {
  return repository_root(fs::absolute(program).parent_path()).value_or(current_checkout());
}

// A copy of an old build may lie anywhere, so only a checkout of its own tells its commit.
Origin origin_of_old(const fs::path& old, const fs::path& program) {
  const fs::path checkout = checkout_of(old);
  return checkout != checkout_of(program) && checkout != current_checkout() ? origin_in(checkout) : Origin{};
}

// Lets no earlier run stand in for a benchmark that this call should have measured.
void add_absences(BenchmarkFolder& folder, const Header& now, const Arguments& arguments,
                  const Absence& absence) {
  const BenchmarkFilter filter(arguments);
  for (const Header& earlier : folder.others()) {
    Values settings = earlier.problem;
    const std::string name = to_string(settings.extract(benchmark_setting).mapped());
    // A program that fails at once is never seen to use its GPU.
    const bool is_of_here =
        same_machine(earlier, now) || (!absence.is_withdrawn && earlier.gpu && earlier.host == now.host);
    if (earlier.kind == RunKind::suite && earlier.plugin == now.plugin && settings == now.problem &&
        is_of_here && filter.selects(name))
      folder.add(absent_run(earlier, now, absence));
  }
}

History store_runs(const fs::path& out, const Header& shared, const Arguments& arguments,
                   const std::map<std::string, Run>& runs) {
  BenchmarkFolder folder(out, runs.size());
  for (const auto& [name, run] : runs) {
    if (run.summary->withdrawn) remark(fmt::format("note: {}: {}", name, why_no_winner(run)));
    folder.add(run);
  }
  add_absences(folder, shared, arguments, {});
  return std::move(folder.added());
}

std::string runs_text(const History& history, const fs::path& out, bool json) {
  std::string text;
  std::vector<std::vector<std::string>> rows{{"benchmark", "time", "95% interval", ""}};
  for (const Entry& entry : history.entries) {
    if (json) text += result_json(entry.run, entry.path) + '\n';
    const std::string name = to_string(entry.run.header.problem.at(benchmark_setting));
    if (const Trial* timed = entry.run.leader()) {
      Metrics counters = timed->metrics;
      for (const char* hidden : {"cpu_time_ms", gauge_metric}) counters.erase(hidden);
      if (!counters.empty()) rows.front().back() = "counters";
      const Interval interval = timed->interval_ms.value_or(Interval{});
      rows.push_back({name, winner_time_text(entry.run), format_interval_ms(interval[0], interval[1]),
                      metrics_text(counters)});
    } else {
      text += json ? "" : printable(name + ": " + why_no_winner(entry.run)) + '\n';
    }
  }
  if (json) return text;
  return (rows.size() > 1 ? align_columns(rows) : "") + text +
         printable(fmt::format("{} in {}, not checked for correctness",
                               counted(history.entries.size(), "run"), out.string())) +
         '\n';
}

void require_results(const std::map<std::string, SampledBenchmark>& benchmarks,
                     const BenchmarkProgram& program, const Arguments& arguments) {
  if (!benchmarks.empty()) return;
  throw InputError("{} ran no benchmark: {}", program.path().string(),
                   BenchmarkFilter(arguments).is_set() ? "none matches the filter"
                                                       : "it is no Google Benchmark program, or has none");
}

}  // namespace

int suite_command(const Arguments& arguments) {
  const SuiteOptions given = parse_suite_options(arguments);
  const Arguments& passed = given.program_arguments;
  require_measurable(passed);
  const fs::path out = output_place(given.options);
  create_parent_folders(out / "run");
  SuiteGpu gpu(probe_machine(true));
  const Watch watch{.timeout_s = given.options.timeout_s.value_or(default_suite_timeout_s),
                    .meanwhile = [&] { gpu.look(); }};
  const Origin origin = named_origin(checkout_of(given.program), given.commit, given.branch);
  Progress progress(false);
  std::optional<BenchmarkProgram> old;
  Header header;
  SampledSuite suite;
  const auto measure = [&] {
    header = suite_header(given, gpu);
    record_origin(origin, header);
    BenchmarkProgram program(given.program, passed, watch);
    header = with_program(header, program);
    if (!given.old_program.empty()) old.emplace(given.old_program, passed, watch);
    suite = old ? sample_in_turns(program, *old, given.options.budget_s, given.comparing.threshold, progress)
                : sample_suite(program, given.options.budget_s, progress);
    require_results(suite.benchmarks, program, passed);
  };
  try {
    gpu.run(measure, progress);
  } catch (const InputError& error) {
    BenchmarkFolder folder(out, 0);
    add_absences(folder, header, passed, {.reason = error.what(), .is_withdrawn = false});
    throw;
  }
  progress.clear();
  std::map<std::string, Run> runs = suite_runs(header, suite.benchmarks, suite.min_time_s);
  if (!old) {
    print_result(runs_text(store_runs(out, header, passed, runs), out, given.options.json));
    const bool has_failure = std::ranges::any_of(runs, [](const auto& run) {
      return run.second.leader() == nullptr && !run.second.summary->withdrawn;
    });
    const bool has_result =
        std::ranges::any_of(runs, [](const auto& run) { return run.second.leader() != nullptr; });
    return has_failure || !has_result ? exit_bad_answer : exit_done;
  }

  Header old_header = with_program(header, *old);
  record_origin(origin_of_old(old->path(), header.plugin_path), old_header);
  require_results(suite.old_benchmarks, *old, passed);
  std::map<std::string, Run> old_runs = suite_runs(old_header, suite.old_benchmarks, suite.min_time_s);
  record_turns(suite, runs, old_runs);
  if (old_header.plugin_hash == header.plugin_hash)
    remark("note: the two programs are the same, byte for byte");
  History before = store_runs(out / old_runs_folder, old_header, passed, old_runs);
  History after = store_runs(out, header, passed, runs);
  prepare_to_show({&before, &after}, given.privacy);
  Comparison comparison = compare_runs(before.all(), after.all(), given.comparing);
  comparison.had_baseline = true;
  print_result(comparison_as(given.format, comparison));
  return comparison.fails() ? exit_bad_answer : exit_done;
}

}  // namespace tune
