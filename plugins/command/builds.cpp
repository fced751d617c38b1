// Runs builds, forces them to do their work, and knows when one has been undone.
#include "plugins/command/builds.hpp"

#include <algorithm>
#include <thread>

#include "plugins/command/aged_products.hpp"
#include "plugins/command/build_evidence.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using common::Json;

// A compiler may be killed for want of memory or a licence. A trial tries twice, and the next one once more.
constexpr int attempts_in_a_trial = 2;
constexpr int attempts_in_a_run = 3;
// Longer than a tick of the clock that stamps files, so that a launch's write to a product changes its stamp.
constexpr auto stamp_tick = std::chrono::milliseconds(12);

std::string key_of(const Recipe& recipe, const Json& values) {
  Json commands = expand_all(recipe.variables, values);
  for (const Words& step : recipe.build) commands.push_back(expand_all(step, values));
  return tune::hash_bytes(common::plain_text(commands));
}

// Empty, or why it failed. `remade` gets the products that were forced, wherever they lie.
std::string run_steps(const WorkerContext& context, const Json& values, Paths& remade) {
  for (const Words& step : context.recipe.build) {
    const AgedProducts aged(context, step, values);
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
  Paths remade;
  FileActivity activity = context.watch.observe([&] { record.failure = run_steps(context, values, remade); });
  for (const auto& [path, stamp] : stamp_named_files(context, values)) {
    if (!before.contains(path) || before.at(path) != stamp) remade.insert(path);
  }
  for (const fs::path& path : remade) {
    if (!tune::is_within(path, context.workspace)) activity.written.insert(path);
  }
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

void build(WorkerContext& context, const Json& values, const std::string& key) {
  BuildRecord& record = context.state.builds[key];
  // A build that a deadline ends has undone the last one, and must not count as made.
  record.failure = "the build did not end";
  context.state.last_build.clear();
  context.state.save(context.workspace);
  // It builds under the name that launches use, since products may hold their own path.
  context.trial_folder.make_empty();
  const FileActivity activity = observe_steps(context, values, record);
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

void prepare_trial_dir(WorkerContext& context, const Json& values) {
  if (context.recipe.build.empty()) {
    context.trial_folder.reset_to({});
    return;
  }
  const std::string key = key_of(context.recipe, values);
  for (int attempt = 0; !is_intact(context, key); ++attempt) {
    const auto record = context.state.builds.find(key);
    const bool has_failed = record != context.state.builds.end() && !record->second.failure.empty();
    if (has_failed && (attempt == attempts_in_a_trial || record->second.failures >= attempts_in_a_run))
      throw tune::Invalid(record->second.failure);
    if (attempt > 0) context.problem.renew_deadline();
    build(context, values, key);
    if (context.state.last_build == key) break;
  }
  context.trial_folder.reset_to(context.workspace / key);
}

void require_own_build(WorkerContext& context, const Json& values) {
  if (context.recipe.build.empty()) return;
  BuildRecord& record = context.state.builds.at(key_of(context.recipe, values));
  require_rebuilt(context, values, record);
  // One launch settles it.
  record.has_other_steps = false;
  record.other_variables.clear();
}

}  // namespace command
