// Runs builds, forces them to do their work, and knows when one has been undone.
#include "plugins/command/builds.hpp"

#include <algorithm>
#include <thread>

#include "plugins/command/aged_products.hpp"
#include "plugins/command/build_evidence.hpp"
#include "plugins/command/outside_writes.hpp"
#include "plugins/command/parallel_builds.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using common::Json;

// A compiler may be killed for want of memory or a licence. A trial tries twice, and the next one once more.
constexpr int attempts_in_a_trial = 2;
constexpr int attempts_in_a_run = 3;
// Longer than a tick of the clock that stamps files, so that a launch's write to a product changes its stamp.
constexpr auto stamp_tick = std::chrono::milliseconds(12);

// Empty, or why it failed. `remade` gets the products that were forced, wherever they lie.
std::string run_steps(WorkerContext& context, const Json& values, Paths& remade) {
  for (const Words& step : context.recipe.build) {
    const AgedProducts aged(context, step, values);
    // A builder could not force them without changing the tree.
    if (!aged.is_empty()) context.state.builds_take_turns = true;
    Invocation invocation = context.invocation(step, values);
    invocation.out = context.workspace / "build.log";
    const Outcome outcome = run_program(invocation, context.recipe.secrets);
    remade.merge(aged.remade());
    if (!outcome.failure.empty()) return "the build failed: " + outcome.failure;
  }
  return "";
}

FileActivity observe_steps(WorkerContext& context, const Json& values, BuildRecord& record) {
  const Stamps before = stamp_named_files(context, values);
  const auto start = std::chrono::system_clock::now();
  Paths remade;
  FileActivity activity = context.watch.observe([&] { record.failure = run_steps(context, values, remade); });
  for (const auto& [path, stamp] : stamp_named_files(context, values)) {
    if (!before.contains(path) || before.at(path) != stamp) remade.insert(path);
  }
  for (const fs::path& path : remade) {
    if (tune::is_within(path, context.workspace)) continue;
    activity.written.insert(path);
    activity.has_changes = true;
  }
  RunState& state = context.state;
  state.builds_take_turns = state.builds_take_turns || context.recipe.builds_in_place ||
                            activity.has_changes || !context.watch.is_complete() ||
                            may_have_written_outside(context, values, activity.read, start);
  if (record.failure.empty() && !fs::is_empty(context.trial_folder.path())) state.has_private_build = true;
  return activity;
}

void remember_products(WorkerContext& context, const FileActivity& activity, BuildRecord& record) {
  record.in_tree.clear();
  for (const fs::path& path : activity.written) {
    record.in_tree[path] = tune::file_stamp(path);
    context.state.products.insert(path);
    // A source that the build edits in place stays a source.
    if (activity.read_first.contains(path) && !context.written_files.files().contains(path)) continue;
    WrittenFile& file = context.remember_written(path);
    file.by_build = true;
    file.is_used = file.is_used || activity.read.contains(path);
  }
  if (!activity.written.empty()) context.written_files.save();
}

// What builders wrote in the tree counts as products, so that the builds that now take turns are forced.
void learn_from_builders(WorkerContext& context) {
  const std::optional<Paths> written = take_stray_writes(context.workspace);
  if (!written) return;
  context.state.builds_take_turns = true;
  FileActivity activity{.read = *written, .written = *written};
  for (const fs::path& path : *written) {
    if (context.state.source_hashes.contains(path)) activity.read_first.insert(path);
  }
  BuildRecord unused;
  remember_products(context, activity, unused);
}

void build(WorkerContext& context, const Json& values, const std::string& key) {
  learn_from_builders(context);
  BuildRecord& record = context.state.builds[key];
  // A build that a deadline ends has undone the last one, and must not count as made.
  record.failure = "the build did not end";
  context.state.last_build.clear();
  context.state.save(context.workspace);
  // It builds under the name that launches use, since products may hold their own path.
  context.trial_folder.make_empty();
  FileActivity activity;
  if (context.state.builds_in_parallel() && take_built_products(context, key)) {
    record.failure.clear();
    if (const std::optional<std::string> test = test_passed_ahead(context.workspace, key))
      context.state.tests[*test] = "";
  } else {
    activity = observe_steps(context, values, record);
  }
  require_room(context.workspace);
  if (!activity.written.empty()) require_room(activity.written.begin()->parent_path());
  remember_products(context, activity, record);
  if (record.failure.empty()) {
    judge_build(context, values, record);
    fs::remove_all(context.workspace / key);
    fs::rename(context.trial_folder.path(), context.workspace / key);
    context.state.last_build = key;
    std::this_thread::sleep_for(stamp_tick);
  } else {
    ++record.failures;
  }
  context.state.save(context.workspace);
}

bool is_intact(const WorkerContext& context, const std::string& key) {
  const RunState& state = context.state;
  const auto record = state.builds.find(key);
  if (record == state.builds.end() || !record->second.failure.empty()) return false;
  if (context.recipe.builds_in_place && state.last_build != key) return false;
  return std::ranges::all_of(record->second.in_tree, [&](const auto& product) {
    return !state.read.contains(product.first) || tune::file_stamp(product.first) == product.second;
  });
}

}  // namespace

std::string build_key(const Recipe& recipe, const Json& values) {
  Json commands = expand_all(recipe.variables, values);
  for (const Words& step : recipe.build) commands.push_back(expand_all(step, values));
  return tune::hash_bytes(common::plain_text(commands));
}

void prepare_trial_dir(WorkerContext& context, const Json& values) {
  if (context.recipe.build.empty()) {
    context.trial_folder.reset_to({});
    return;
  }
  const std::string key = build_key(context.recipe, values);
  for (int attempt = 0; !is_intact(context, key); ++attempt) {
    const auto record = context.state.builds.find(key);
    const bool has_failed = record != context.state.builds.end() && !record->second.failure.empty();
    if (has_failed && (attempt == attempts_in_a_trial || record->second.failures >= attempts_in_a_run))
      throw tune::Invalid(record->second.failure);
    if (attempt > 0) context.problem.renew_deadline();
    build(context, values, key);
    if (context.state.last_build == key) break;
  }
  context.problem.allow_building_ahead(context.state.builds_in_parallel());
  context.trial_folder.reset_to(context.workspace / key);
}

void build_for_later(const tune::Problem& problem, const Recipe& recipe, Json values) {
  values["dir"] = (fs::canonical(problem.workspace()) / trial_folder_name).string();
  const std::string key = build_key(recipe, values);
  build_ahead(problem, recipe, std::move(values), key);
}

void require_own_build(WorkerContext& context, const Json& values) {
  if (context.recipe.build.empty()) return;
  BuildRecord& record = context.state.builds.at(build_key(context.recipe, values));
  require_rebuilt(context, values, record);
  // One launch settles it.
  record.has_other_steps = false;
  record.other_variables.clear();
}

}  // namespace command
