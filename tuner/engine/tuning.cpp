// One run: from a problem to its winner and its run file.
#include "tuner/engine/tuning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/device_lock.hpp"
#include "harness/client/plugins.hpp"
#include "results/store/fingerprint.hpp"
#include "tuner/engine/conclusion.hpp"
#include "tuner/engine/earlier_winners.hpp"
#include "tuner/engine/final_checks.hpp"
#include "tuner/engine/narrowing.hpp"
#include "tuner/engine/priors.hpp"
#include "tuner/engine/problems.hpp"
#include "tuner/engine/provenance.hpp"
#include "tuner/engine/run_destination.hpp"
#include "tuner/engine/search_loop.hpp"

namespace tune {
namespace {

bool uses_cuda(const Space& space) {
  return std::ranges::any_of(space.branches(),
                             [](const Branch& branch) { return branch.variant().backend == "cuda"; });
}

// Only a GPU has an energy counter, so these goals leave the CPU's variants out.
Options with_goal_applied(const Environment& environment, Options options, std::vector<std::string>& notes) {
  if (options.objective != Objective::energy && !options.min_power_share) return options;
  const char* flag = options.min_power_share ? "--min-power" : "--objective energy";
  if (!environment.gpu)
    throw InputError("{} needs a GPU's energy counter, through NVML, but {}", flag,
                     environment.no_gpu_reason);
  if (!environment.gpu->has_energy_counter || !environment.gpu->power_limit_w) {
    throw InputError("{} needs NVML's energy counter, which cannot be read for this {}", flag,
                     environment.gpu->name);
  }
  options.parameters.push_back({"backend", {"cuda"}, flag, {}});
  notes.push_back(fmt::format("{} considers only cuda variants: the CPU's energy is not measured", flag));
  return options;
}

// Null unless the run that was offered has today's fingerprint.
std::optional<Outcome> take_finished_run(const Options& options, const Header& header) {
  if (options.finished_run.empty()) return std::nullopt;
  const Run run = read_run(options.finished_run);
  if (!run.summary || run.summary->failure || !fingerprint_changes(run.header, header).empty())
    return std::nullopt;
  return Outcome{.run = run, .path = options.finished_run};
}

void remark_on_idle_flags(const Options& options, const Space& space, Progress& progress) {
  const auto idle = [&](const char* flag, const char* why) {
    progress.say(fmt::format("note: {} does nothing here: {}", flag, why));
  };
  const bool runs_programs = std::ranges::all_of(
      space.branches(), [](const Branch& branch) { return branch.variant().backend == "external"; });
  if (options.method.warm_cache && runs_programs)
    idle("--warm-cache", "caches are never flushed for another program");
  if (uses_cuda(space)) return;
  const char* no_gpu = "no variant that is tried runs on the cuda backend";
  if (options.method.with_transfers) idle("--with-transfers", no_gpu);
  if (options.device) idle("--device", no_gpu);
  if (options.energy && options.reuse != Reuse::always) idle("--energy", no_gpu);
}

}  // namespace

Outcome tune_problem(const Environment& environment, const Options& asked, const Values& settings,
                     const Run* neighbour, Progress& progress, Stopwatch clock) {
  Summary summary;
  const Options options = with_goal_applied(environment, asked, summary.notes);
  progress.doing("opening the problem");
  std::vector<Descriptor> folder_locks;  // They outlast the workers.
  WorkerPool pool(problem_spec(environment, options, settings), progress.worker_events());
  const Stopwatch waiting_for_folders;
  folder_locks =
      lock_folders(pool.declaration().locked_folders, [&](const std::string& text) { progress.say(text); });
  clock.skip(waiting_for_folders.seconds());
  const Space space = narrowed_space(environment, options, pool.declaration(), settings, summary.notes);
  const std::optional<Gpu> gpu = uses_cuda(space) ? environment.gpu : std::nullopt;
  if (options.sanitize && gpu) find_compute_sanitizer();

  Header header = make_header(environment, options, settings, pool.declaration(), gpu);
  // Under a time budget the default goes on choosing, since it cannot know that the time will suffice; as
  // it never repeats itself, it covers the space all the same.
  header.strategy =
      strategy_for(options.strategy, space, header.budget_s ? std::nullopt : options.max_trials);
  const EarlierWinners earlier(options, header, space);
  if (earlier.replace_search()) {
    header.kind = RunKind::bench;
    header.strategy.clear();
  }
  if (const std::optional<std::string> id = earlier.continued_description()) header.continues.push_back(*id);
  if (std::optional<Outcome> finished = take_finished_run(options, header)) return std::move(*finished);
  remark_on_idle_flags(options, space, progress);
  std::vector<Prior> priors = read_priors(options.priors, space, header.goal, progress);
  if (neighbour != nullptr) priors.push_back(prior_from(neighbour->trials.all(), space, header.goal));
  if (!options.priors.empty() && !earlier.replace_search() && header.strategy != strategy_names().front()) {
    summary.notes.push_back(fmt::format("the {} strategy does not use priors", header.strategy));
  }
  RunFile file = open_run_file(options, header);
  remember_origin(file.run().header, environment, options, settings);
  progress.say(fmt::format("{} on {}: {}", header.plugin, header.machine,
                           earlier.replace_search()
                               ? counted(earlier.count(), "earlier winner")
                               : fmt::format("{}{:.0f} configuration{}", space.listed() ? "" : "about ",
                                             space.size(), space.size() > 1 ? "s" : "")));
  if (const std::size_t kept = file.run().trials.all().size(); kept > 0) {
    progress.say(fmt::format("resuming {} after {} trials", file.path().string(), kept));
  }

  bool has_reference = false;
  try {
    const Stopwatch waiting;
    const Descriptor lock =
        gpu ? lock_device(gpu->uuid, [&] { progress.say(waiting_for_device); }) : Descriptor();
    clock.skip(waiting.seconds());
    progress.doing("computing the reference");
    pool.compute_reference(timeout_limit(header.timeout_s));
    has_reference = true;
    Session session(pool, file, progress, header, rerun_command(environment, options, settings), clock);
    earlier.enter(session, file, summary.notes);
    if (earlier.replace_search()) {
      session.screen_pinned();
    } else {
      run_search(session, space, *make_strategy(header.strategy, {space, options.seed, std::move(priors)}),
                 options.max_trials,
                 environment.plugin.has_build ? std::max(1, environment.cpu.cores - 2) : 0);
      summary.search_s = clock.seconds();
    }
    // A finished run that resuming added nothing to stays as it is.
    const std::optional<Summary>& stored = file.run().summary;
    if (!stored || !stored->best || !space.find(*stored->best) || (options.sanitize && !stored->sanitized)) {
      conclude(session, space, options, summary);
      summary.notes.insert(summary.notes.end(), pool.notes().begin(), pool.notes().end());
      summary.gate_steps = pool.gate_steps();
      summary.answers = pool.answers();
      summary.elapsed_s = clock.seconds();
      file.append(summary);
    }
    return {file.run(), file.path(), nullptr};
  } catch (const InputError& error) {
    if (!file.run().trials.all().empty()) return {file.run(), file.path(), std::current_exception()};
    file.append(
        Summary{.elapsed_s = clock.seconds(), .failure = error.what(), .reference_failed = !has_reference});
    if (header.kind == RunKind::bench) return {file.run(), file.path(), std::current_exception()};
    // The record of a search that failed is kept only where an older run would otherwise stand in for it.
    std::error_code ignored;
    if (file.run().header.follows.empty()) remove(file.path(), ignored);
    throw;
  } catch (const std::exception&) {
    return {file.run(), file.path(), std::current_exception()};
  }
}

}  // namespace tune
