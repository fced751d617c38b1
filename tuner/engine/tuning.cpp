// One run: from a problem to its winner and its run file.
#include "tuner/engine/tuning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/client/device_lock.hpp"
#include "harness/client/plugins.hpp"
#include "tuner/engine/conclusion.hpp"
#include "tuner/engine/earlier_winners.hpp"
#include "tuner/engine/final_checks.hpp"
#include "tuner/engine/narrowing.hpp"
#include "tuner/engine/priors.hpp"
#include "tuner/engine/problems.hpp"
#include "tuner/engine/provenance.hpp"
#include "tuner/engine/search_loop.hpp"

namespace tune {
namespace {

// Everything but the configuration.
std::string rerun_command(const Bench& bench, const Options& options, const Values& settings) {
  std::string command =
      "tune --plugin " +
      shell_quote(is_plugin_path(options.plugin) ? bench.plugin_path.string() : options.plugin);
  if (bench.plugin.space_from_file() && !options.config_file.empty())
    command = "tune --config " + shell_quote(options.config_file.string());
  for (const auto& [name, value] : changed_settings(bench.plugin, settings)) {
    const auto from_file = [&name = name](const Assignment& given) {
      return given.name == name && !given.json.empty();
    };
    if (command.starts_with("tune --config") && std::ranges::any_of(standing(options.settings), from_file) &&
        !is_sweep(options))
      continue;
    command += name == "input" ? " --input " + shell_quote(to_string(value))
                               : " --set " + shell_quote(name + "=" + to_string(value));
  }
  if (options.seed != 0) command += fmt::format(" --seed {}", options.seed);
  if (options.device) command += fmt::format(" --device {}", *options.device);
  if (options.timeout_s) command += fmt::format(" --timeout {}s", *options.timeout_s);
  if (options.method.warm_cache) command += " --warm-cache";
  if (options.method.with_transfers) command += " --with-transfers";
  if (options.method.max_memory_bytes)
    command += fmt::format(" --max-memory {}", *options.method.max_memory_bytes);
  return command;
}

bool uses_cuda(const Space& space) {
  return std::ranges::any_of(space.branches(),
                             [](const Branch& branch) { return branch.variant().backend == "cuda"; });
}

// Only a GPU has an energy counter, so these goals leave the CPU's variants out.
Options with_goal_applied(const Bench& bench, Options options, std::vector<std::string>& notes) {
  if (options.objective != Objective::energy && !options.min_power_share) return options;
  const char* flag = options.min_power_share ? "--min-power" : "--objective energy";
  if (!bench.gpu)
    throw InputError("{} needs a GPU's energy counter, through NVML, but {}", flag, bench.no_gpu_reason);
  if (!bench.gpu->has_energy_counter || !bench.gpu->power_limit_w) {
    throw InputError("{} needs NVML's energy counter, which cannot be read for this {}", flag,
                     bench.gpu->name);
  }
  options.parameters.push_back({"backend", {"cuda"}, flag, {}});
  notes.push_back(fmt::format("{} considers only cuda variants: the CPU's energy is not measured", flag));
  return options;
}

}  // namespace

Outcome tune_problem(const Bench& bench, const Options& asked, const Values& settings, const Run* neighbour,
                     Progress& progress, Stopwatch clock) {
  Summary summary;
  const Options options = with_goal_applied(bench, asked, summary.notes);
  progress.doing("opening the problem");
  WorkerPool pool(problem_spec(bench, options, settings), progress.worker_events());
  const Space space = narrowed_space(bench, options, pool.declaration(), settings, summary.notes);
  const std::optional<Gpu> gpu = uses_cuda(space) ? bench.gpu : std::nullopt;
  if (options.sanitize && gpu) find_compute_sanitizer();

  Header header = make_header(bench, options, settings, pool.declaration(), gpu);
  // Under a time budget the default goes on choosing, since it cannot know that the time will suffice; as
  // it never repeats itself, it covers the space all the same.
  header.strategy =
      strategy_for(options.strategy, space, header.budget_s ? std::nullopt : options.max_trials);
  const EarlierWinners earlier(options, header, space);
  if (earlier.replace_search()) {
    header.kind = RunKind::bench;
    header.strategy.clear();
  }
  std::vector<Prior> priors = read_priors(options.priors, space, header.goal, progress);
  if (neighbour != nullptr) priors.push_back(prior_from(neighbour->trials.all(), space, header.goal));
  if (!options.priors.empty() && !earlier.replace_search() && header.strategy != strategy_names().front()) {
    summary.notes.push_back(fmt::format("the {} strategy does not use priors", header.strategy));
  }
  RunFile file = open_run_file(options, header);
  progress.say(fmt::format("{} on {}: {}", header.plugin, header.machine,
                           earlier.replace_search()
                               ? counted(earlier.count(), "earlier winner")
                               : fmt::format("{}{:.0f} configuration{}", space.listed() ? "" : "about ",
                                             space.size(), space.size() > 1 ? "s" : "")));
  if (const std::size_t kept = file.run().trials.all().size(); kept > 0) {
    progress.say(fmt::format("resuming {} after {} trials", file.path().string(), kept));
  }

  try {
    const Stopwatch waiting;
    const Descriptor lock =
        gpu ? lock_device(gpu->uuid, [&] { progress.say(waiting_for_device); }) : Descriptor();
    clock.skip(waiting.seconds());
    progress.doing("computing the reference");
    pool.compute_reference(timeout_limit(header.timeout_s));
    Session session(pool, file, progress, header, rerun_command(bench, options, settings), clock);
    earlier.enter(session, file, summary.notes);
    if (earlier.replace_search()) {
      session.screen_pinned();
    } else {
      run_search(session, space, *make_strategy(header.strategy, {space, options.seed, std::move(priors)}),
                 options.max_trials, bench.plugin.has_build ? std::max(1, bench.cpu.cores - 2) : 0);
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
  } catch (const InputError&) {
    if (!file.run().trials.all().empty()) return {file.run(), file.path(), std::current_exception()};
    // The reference refused the problem, so there is no run to keep.
    std::error_code ignored;
    if (!options.resume) remove(file.path(), ignored);
    throw;
  } catch (const std::exception&) {
    return {file.run(), file.path(), std::current_exception()};
  }
}

}  // namespace tune
