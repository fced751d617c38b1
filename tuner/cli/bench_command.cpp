// `tune bench`: checks and times recorded winners with today's binary.
#include <algorithm>

#include "base/error.hpp"
#include "harness/client/plugins.hpp"
#include "results/report/report.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"
#include "tuner/cli/summary_text.hpp"
#include "tuner/engine/problems.hpp"
#include "tuner/engine/provenance.hpp"
#include "tuner/engine/tuning.hpp"

namespace tune {
namespace {

// The runs of one case that this machine made, going by --machine or else by its hardware. On a GPU's host
// there can be two: one of the GPU and one of the CPU alone.
Entries own_runs(const Entries& runs, const Options& given, const Hardware& hardware) {
  Entries own;
  if (!given.machine.empty()) {
    std::ranges::copy_if(runs, std::back_inserter(own),
                         [&](const Entry* entry) { return entry->run.header.machine == given.machine; });
    return own;
  }
  std::vector<Header> guises(1);
  guises[0].cpu = hardware.cpu;
  if (const auto device = static_cast<std::size_t>(given.device.value_or(0)); device < hardware.gpus.size())
    guises.emplace_back().gpu = hardware.gpus[device];
  for (const Header& here : guises) {
    Entries alike;
    std::ranges::copy_if(runs, std::back_inserter(alike),
                         [&](const Entry* entry) { return same_hardware(entry->run.header, here); });
    if (alike.size() > 1)
      std::erase_if(alike, [&](const Entry* entry) { return entry->run.header.host != host_name(); });
    own.insert(own.end(), alike.begin(), alike.end());
  }
  return own;
}

Options options_for(const Entry& model, bool own, const Entries& runs, const Options& given) {
  const Header& header = model.run.header;
  Options options = recorded_options(model, given);
  if (own) options.machine = header.machine;
  if (own && !header.gpu && model.run.best()->config.backend == "cpu")
    options.parameters.push_back({"backend", {"cpu"}, model.path, {}});
  for (const Entry* entry : runs) options.earlier.push_back(entry->run);
  options.reuse = Reuse::always;
  options.energy = true;
  if (!options.budget_s) options.max_trials = runs.size();
  return options;
}

std::vector<Options> plan_benches(const Entries& newest, const Options& given) {
  const Hardware hardware = probe_machine(true);
  const std::string only = given.plugin.empty() ? "" : describe_plugin(find_plugin(given.plugin)).name;
  std::vector<Options> benches;
  for (Entries runs : grouped(newest, case_key)) {
    const Header& header = runs.front()->run.header;
    std::erase_if(runs, [](const Entry* entry) { return entry->run.best() == nullptr; });
    const bool needs_gpu = std::ranges::all_of(
        runs, [](const Entry* entry) { return entry->run.best()->config.backend == "cuda"; });
    const std::string obstacle = runs.empty()                             ? "it has no checked winner"
                                 : !only.empty() && only != header.plugin ? "the plugin given is " + only
                                 : needs_gpu && hardware.gpus.empty()
                                     ? "its winners need a GPU: " + hardware.no_gpu_reason
                                     : "";
    if (!obstacle.empty()) {
      remark(fmt::format("note: {} is left out: {}", case_label(header), obstacle));
      continue;
    }
    const Entries own = own_runs(runs, given, hardware);
    for (const Entry* entry : own) benches.push_back(options_for(*entry, true, runs, given));
    if (own.empty()) benches.push_back(options_for(*runs.back(), false, runs, given));
  }
  if (benches.empty()) throw InputError("none of these runs has a winner to check here");
  return benches;
}

// Only what was measured is judged: the other machines' runs are not missing.
bool regressed(const Entries& recorded, const History& measured, const Standard& standard, bool json) {
  Entries baseline;
  std::ranges::copy_if(recorded, std::back_inserter(baseline), [&](const Entry* old) {
    return std::ranges::any_of(measured.entries, [&](const Entry& entry) {
      return entry.run.header.machine == old->run.header.machine &&
             same_case(entry.run.header, old->run.header);
    });
  });
  if (baseline.empty())
    throw InputError("--compare: none of these runs is of this machine; if one is, name it with --machine");
  const Comparison comparison = compare_runs(baseline, measured.all(), standard);
  if (json) remark(comparison_lead(comparison));
  if (!json) print_result('\n' + as_terminal_text(comparison_document(comparison)));
  return comparison.fails();
}

}  // namespace

int bench_command(const Arguments& arguments) {
  Paths paths;
  Options given;
  Standard standard;
  bool compare = false;
  CommandLine line("tune bench",
                   "Checks and times recorded winners with today's binary. Exits with 1 if one fails.");
  line.add_paths("RUN", "Run files or folders; other machines' winners are timed too", paths);
  line.add_options(given, {"plugin", "input", "set", "device", "budget", "timeout", "sanitize", "out",
                           "machine", "tag", "json", "verbose"});
  line.add_switch("--compare", "Also exit with 1 if one is slower than recorded", compare);
  add_standard(line, standard);
  line.parse(arguments);

  const History history = read_some(paths);
  const Entries newest = newest_runs(history.all());
  const std::vector<Options> benches = plan_benches(newest, given);
  if (benches.size() > 1 && names_a_file(given.out))
    throw InputError("there are {} problems, so --out must be a folder", benches.size());
  Progress progress(given.verbose);
  History measured;
  int status = exit_done;
  for (const Options& options : benches) {
    try {
      const Bench bench = set_up_bench(options);
      const Outcome outcome =
          tune_problem(bench, options, resolve_problems(bench.plugin, options.settings).all.front(), nullptr,
                       progress, {});
      progress.clear();
      print_result(given.json ? result_json(outcome.run, outcome.path) + '\n'
                              : summary_text(outcome.run, outcome.path));
      if (outcome.stopped_by) std::rethrow_exception(outcome.stopped_by);
      if (outcome.run.best() == nullptr) status = std::max(status, exit_bad_answer);
      measured.entries.push_back({outcome.path, abridged(outcome.run)});
    } catch (const InputError& error) {
      // One missing input must not cost the other problems their night.
      if (benches.size() == 1) throw;
      progress.say(fmt::format("tune: {}", error.what()));
      status = exit_bad_input;
    }
  }
  return compare && regressed(newest, measured, standard, given.json) ? std::max(status, exit_bad_answer)
                                                                      : status;
}

}  // namespace tune
