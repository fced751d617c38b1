// Resets the files, runs the program, and finds out what it leaves behind for the next launch.
#include "plugins/command/runner.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "base/error.hpp"
#include "base/private_files.hpp"
#include "base/stopwatch.hpp"
#include "plugins/command/build_tests.hpp"
#include "plugins/command/builds.hpp"
#include "plugins/command/parallel_builds.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_kept_leftover_bytes = 16 << 20;
// A file that is read in so many more launches in a row is read by the program, not by someone who passes by.
constexpr int confirming_launches = 2;
// A program that names a new log in each launch would otherwise be probed for ever.
constexpr int max_fruitless_probes = 3;
constexpr double renewal_s = 0.1;  // Of the deadline, for a run that has a limit of its own.
constexpr int max_notes_on_an_input = 5;
constexpr std::uintmax_t compared_end_bytes = 4096;

// Within a reference, the parameters are the default configuration's.
class ReferenceStage : public tune::Stage {
 public:
  explicit ReferenceStage(const tune::Stage& stage) : tune::Stage(stage) {}
  [[nodiscard]] tune::ConfiguredStage configured() const {
    tune::ConfiguredStage stage(host());
    return stage;
  }
};

}  // namespace

Runner::Runner(const tune::Problem& problem, Recipe recipe)
    : problem_(problem), recipe_(std::move(recipe)), readings_(recipe_) {}

void Runner::prepare(common::Json values) {
  if (!context_) {
    context_.emplace(problem_, recipe_);
    context_->trial_folder.make_empty();
    for (const fs::path& input : recipe_.inputs) context_->user_files.protect_input(input);
    if (!context_->watch.is_complete())
      problem_.note(
          "not all of the program's folders can be watched, so a file that one launch leaves there for the "
          "next may go unseen");
  }
  values_ = std::move(values);
  is_first_launch_ = true;
  markers_.clear();
  values_["dir"] = context_->trial_folder.path().string();
  values_["stdout"] = stdout_path().string();
  reset_files();
  if (require_test_passes(*context_, build_key(recipe_, values_), values_)) reset_files();
}

void Runner::prepare_default() {
  prepare(values_of(ReferenceStage(problem_).configured(), recipe_.description));
}

std::vector<fs::path> Runner::output_paths() const {
  std::vector<fs::path> paths;
  for (const std::string& output : recipe_.outputs)
    paths.push_back((recipe_.description.folder / common::expand(output, values_)).lexically_normal());
  return paths;
}

void Runner::restore_inputs() {
  for (const RestoredInput& input : context_->user_files.restore_inputs()) {
    if (!std::exchange(context_->state.builds_take_turns, true)) context_->state.save(context_->workspace);
    if (!noted_logs_.insert(input.log).second && !input.log.empty()) continue;
    const int count = ++noted_changes_[input.path];
    if (count > max_notes_on_an_input) continue;
    std::string text =
        fmt::format("the input {} was changed during the run, and was restored before each launch",
                    context_->name_of(input.path));
    if (!input.log.empty()) text += "; what it held is in " + input.log.string();
    if (!input.log.empty() && count == max_notes_on_an_input) text += ", and later changes are beside that";
    problem_.note(text);
  }
}

void Runner::reset_files() {
  WorkerContext& context = *context_;
  restore_inputs();
  prepare_trial_dir(context, values_);
  for (const fs::path& marker : markers_) {
    tune::create_parent_folders(marker);
    std::ofstream(marker).close();
  }
  for (const fs::path& leftover : context.state.leftovers) context.user_files.clear(leftover);
  for (const fs::path& output : output_paths()) {
    // One that the program updates in place has just been restored.
    const bool is_restored =
        recipe_.inputs.contains(output) || tune::is_within(output, context.trial_folder.path());
    if (!is_restored) context.user_files.clear(output);
    output_stamps_[output] = tune::file_stamp(output);
  }
  for (const fs::path& folder : context.state.created_folders | std::views::reverse)
    context.user_files.clear_folder(folder);
}

Outcome Runner::run_command() {
  WorkerContext& context = *context_;
  problem_.renew_deadline();
  Invocation invocation = context.invocation(recipe_.run, values_, context.python_cache.variables(recipe_));
  invocation.out = stdout_path();
  invocation.err = context.stderr_path();
  if (extras_.begin) std::ranges::move(extras_.begin(), std::back_inserter(invocation.variables));
  readings_.ask_for_benchmarks(context, invocation);
  const tune::Stopwatch watch;
  invocation.watch = [&] {
    if (!extras_.limit_s) return problem_.watch_program();
    problem_.renew_deadline();
    return std::min({problem_.watch_program(), *extras_.limit_s - watch.seconds(), renewal_s});
  };
  problem_.begin_program();
  Outcome outcome;
  activity_ = context.watch.observe([&] { outcome = run_program(invocation, recipe_.secrets); });
  for (const fs::path& folder : activity_.created_folders) {
    context.state.created_folders.insert(folder);
    context.user_files.remove_at_end(folder);
  }
  if (outcome.was_stopped) {
    // The run starts again in another worker, which must not take these files for the user's.
    context.state.unprobed[common::plain_text(values_)].insert(activity_.created.begin(),
                                                               activity_.created.end());
    learn_from_launch();
    context.state.save(context.workspace);
    throw tune::Invalid(outcome.failure);
  }
  find_appended_files();
  require_whole_outputs();
  return outcome;
}

Paths Runner::written() const {
  Paths files = activity_.written;
  files.merge(context_->trial_folder.written());
  return files;
}

// A launch in which Python had to compile modules only warms their cache, and is repeated.
Outcome Runner::launch_once() {
  const PythonCache& cache = context_->python_cache;
  reset_files();
  const Paths modules_before = cache.drop_stale();
  Outcome outcome = run_command();
  const Paths rewritten = written();
  if (std::ranges::includes(modules_before, cache.drop_stale(rewritten)) || !outcome.failure.empty())
    return outcome;
  learn_from_launch();
  const Paths created = activity_.created;
  reset_files();
  cache.drop_stale();
  outcome = run_command();
  cache.drop_stale(rewritten);
  activity_.created.insert(created.begin(), created.end());
  return outcome;
}

// A program that appends to a file and then reads it sees what earlier launches wrote, although it wrote
// first.
void Runner::find_appended_files() {
  for (const fs::path& path : activity_.written) {
    std::error_code gone;
    const std::uintmax_t size = fs::file_size(path, gone);
    if (gone || !activity_.read.contains(path)) continue;
    const auto bytes_before = [&](std::uintmax_t end) {
      const std::uintmax_t count = std::min(end, compared_end_bytes);
      return tune::read_file_part(path, end - count, count);
    };
    Contents& last = read_back_[path];
    if (last.size > 0 && size > last.size && bytes_before(last.size) == last.end)
      activity_.read_first.insert(path);
    last = {.size = size, .end = bytes_before(size)};
  }
}

void Runner::require_whole_outputs() const {
  std::vector<fs::path> files = output_paths();
  files.push_back(stdout_path());
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (const fs::path& file : files) {
    require_room(file.parent_path());
    if (std::error_code missing; fs::file_size(file, missing) == limit.rlim_cur && !missing)
      common::reject(
          "an output has reached the limit on a file's size, so it may be cut short; raise that with ulimit "
          "-f");
  }
}

// The files that the last launch read, and that are not as they were when the run began.
Paths Runner::carried_over() const {
  const RunState& state = context_->state;
  Paths found;
  for (const fs::path& path : activity_.read_first) {
    if (recipe_.inputs.contains(path) || state.products.contains(path) || state.foreign.contains(path) ||
        output_stamps_.contains(path))
      continue;
    const auto seen = state.read.find(path);
    const bool has_changed = seen != state.read.end() && !activity_.written.contains(path) &&
                             seen->second != tune::file_stamp(path);
    if (state.written.contains(path) || has_changed) found.insert(path);
  }
  return found;
}

void Runner::stop_carrying_over(const fs::path& path) {
  WorkerContext& context = *context_;
  if (context.watch.is_used_by_others(path)) {
    context.state.foreign.insert(path);
    return;
  }
  if (!context.state.created.contains(path)) {
    context.written_files.files().erase(path);
    context.written_files.save();
    common::reject(
        "{0} has changed during the run, and the program reads it, so launches would not start from the same "
        "files. If the "
        "program changes it, list it under inputs: it is then restored before each launch",
        context.name_of(path));
  }
  if (std::error_code gone; fs::file_size(path, gone) <= max_kept_leftover_bytes)
    tune::write_private_log(read_output(path));
  fs::remove(path);
  context.state.leftovers.insert(path);
  problem_.note(fmt::format(
      "the program looks for {}, which an earlier launch left, so that file is removed before each launch",
      context.name_of(path)));
}

void Runner::learn_from_launch() {
  WorkerContext& context = *context_;
  RunState& state = context.state;
  const std::size_t known = state.read.size() + state.written.size();
  bool has_news = false;
  for (const fs::path& path : activity_.read) {
    state.read.try_emplace(path, tune::file_stamp(path));
    const auto product = context.written_files.files().find(path);
    if (product != context.written_files.files().end() && !std::exchange(product->second.is_used, true))
      has_news = true;
  }
  for (const fs::path& path : activity_.written) {
    if (output_stamps_.contains(path) || !state.written.insert(path).second ||
        activity_.read_first.contains(path))
      continue;
    context.remember_written(path);
    has_news = true;
  }
  state.created.insert(activity_.created.begin(), activity_.created.end());
  if (has_news) context.written_files.save();
  if (state.read.size() + state.written.size() != known || !activity_.created_folders.empty())
    state.save(context.workspace);
}

// The undeclared files that the last launch was the first to create.
Paths Runner::new_files() const {
  const RunState& state = context_->state;
  Paths files = activity_.created;
  if (const auto left = state.unprobed.find(common::plain_text(values_)); left != state.unprobed.end())
    files.insert(left->second.begin(), left->second.end());
  std::erase_if(files, [&](const fs::path& path) {
    // Another tune may be writing its run file here.
    return path.extension() == ".jsonl" || probed_.contains(path) || output_stamps_.contains(path) ||
           state.products.contains(path) || state.leftovers.contains(path) || state.foreign.contains(path);
  });
  return files;
}

// No watch sees a program test whether a file exists. A log is written again by the next launch, and a marker
// such as done.stamp is not. Nor is a file that someone else has just created, but only the program's own
// comes back once it is taken away.
Outcome Runner::probe_new_files(const Paths& files) {
  WorkerContext& context = *context_;
  probed_.insert(files.begin(), files.end());
  context.state.unprobed.erase(common::plain_text(values_));
  learn_from_launch();
  Outcome outcome = launch_once();
  Paths suspects = files;
  std::erase_if(suspects, [&](const fs::path& path) {
    std::error_code gone;
    const bool is_log =
        outcome.failure.empty() && activity_.written.contains(path) && !fs::is_empty(path, gone);
    const bool is_small = fs::file_size(path, gone) <= max_kept_leftover_bytes;
    return is_log || !is_small || context.watch.is_used_by_others(path);
  });
  Paths markers;
  if (!suspects.empty()) {
    learn_from_launch();
    markers = context.user_files.without(suspects, [&] { outcome = launch_once(); });
  }
  if (markers.empty()) ++context.state.fruitless_probes;
  for (const fs::path& path : markers) stop_carrying_over(path);
  context.state.save(context.workspace);
  return markers.empty() ? outcome : launch_once();
}

// A program may mark in {dir} that it has set itself up. An empty file cannot hold an answer, so the
// configuration's later launches find it again, provided that they still give the same results. Null if the
// last launch left no such file.
std::optional<Outcome> Runner::launch_with_markers() {
  Paths markers = context_->trial_folder.written();
  std::erase_if(markers,
                [&](const fs::path& path) { return !fs::is_empty(path) || output_stamps_.contains(path); });
  if (markers.empty()) return std::nullopt;
  try {
    const Words without_markers = results();
    markers_ = std::move(markers);
    Outcome outcome = launch_in_isolation();
    if (results() == without_markers) {
      problem_.note(
          "a configuration's first launch leaves an empty file in {dir}, and is not timed; its later "
          "launches find that file");
      return outcome;
    }
  } catch (const tune::StageError& error) {
    if (error.status() == TUNE_BAD_INPUT) throw;
  }
  markers_.clear();
  return launch_in_isolation();
}

Outcome Runner::launch(RunExtras extras) {
  extras_ = std::move(extras);
  Outcome outcome = launch_in_isolation();
  if (std::exchange(is_first_launch_, false)) outcome = launch_with_markers().value_or(outcome);
  report_metrics_in(context_->stderr_path());
  report_metrics_in(stdout_path());
  return outcome;
}

Outcome Runner::launch_in_isolation() {
  Outcome outcome = launch_once();
  if (outcome.failure.empty() && context_->state.fruitless_probes < max_fruitless_probes) {
    if (const Paths files = new_files(); !files.empty()) outcome = probe_new_files(files);
  }
  for (Paths suspects = carried_over(); !suspects.empty(); suspects = carried_over()) {
    for (int launches = 0; launches < confirming_launches && !suspects.empty(); ++launches) {
      learn_from_launch();
      outcome = launch_once();
      std::erase_if(suspects, [&](const fs::path& path) { return !activity_.read_first.contains(path); });
    }
    if (suspects.empty()) break;
    for (const fs::path& path : suspects) stop_carrying_over(path);
    context_->state.save(context_->workspace);
    outcome = launch_once();
  }
  learn_from_launch();
  if (!outcome.failure.empty()) throw tune::StageError(TUNE_CRASHED, outcome.failure);
  require_own_build(*context_, values_);
  if (const std::optional<double> own_ms = readings_.time_ms(*context_)) outcome.time_ms = *own_ms;
  return outcome;
}

void Runner::report_metrics_in(const fs::path& file) {
  readings_.report_metrics_in(*context_, file);
}

Words Runner::results() const {
  Words contents;
  for (const fs::path& output : output_paths()) {
    const std::string stamp = tune::file_stamp(output);
    if (stamp.empty() || stamp == output_stamps_.at(output))
      throw tune::Wrong(recipe_.outputs[contents.size()] + " was not written" + recipe_.shell_advice + log());
    contents.push_back(with_trial_folder(read_output(output), *context_));
  }
  if (!contents.empty()) return contents;
  return {readings_.without_time_and_metrics(with_trial_folder(read_output(stdout_path()), *context_))};
}

}  // namespace command
