// Runs builds, forces them to do their work, and knows when one has been undone.
#include "plugins/command/builds.hpp"

#include <algorithm>
#include <thread>

namespace command {
namespace {

namespace fs = std::filesystem;
using common::Json;

// A compiler may be killed for want of memory or a licence. A trial tries twice, and the next one once more.
constexpr int attempts_in_a_trial = 2;
constexpr int attempts_in_a_run = 3;
// Longer than a tick of the clock that stamps files, so that a launch's write to a product changes its stamp.
constexpr auto stamp_tick = std::chrono::milliseconds(12);

// Tools that go by files' times take an earlier configuration's products for up to date. While this lives,
// those are older than any source.
class AgedProducts {
 public:
  explicit AgedProducts(const WorkerContext& context) {
    if (context.recipe.build_tracks_flags) return;
    for (const auto& [path, file] : context.written_files.files()) {
      std::error_code gone;
      const fs::file_time_type time = fs::last_write_time(path, gone);
      if (!file.by_build || !file.is_used || gone) continue;
      times_[path] = time;
      fs::last_write_time(path, long_ago(), gone);
    }
  }
  AgedProducts(const AgedProducts&) = delete;
  AgedProducts& operator=(const AgedProducts&) = delete;
  ~AgedProducts() {
    for (const auto& [path, time] : times_) {
      if (std::error_code gone; fs::last_write_time(path, gone) == long_ago())
        fs::last_write_time(path, time, gone);
    }
  }

 private:
  static fs::file_time_type long_ago() {
    return std::chrono::file_clock::from_sys(std::chrono::sys_seconds() + std::chrono::days(20 * 365));
  }

  std::map<fs::path, fs::file_time_type> times_;
};

std::string key_of(const Recipe& recipe, const Json& values) {
  Json commands = expand_all(recipe.variables, values);
  for (const Words& step : recipe.build) commands.push_back(expand_all(step, values));
  return tune::hash_bytes(common::plain_text(commands));
}

// Empty, or why it failed.
std::string run_steps(const WorkerContext& context, const Json& values) {
  const AgedProducts aged(context);
  for (const Words& step : context.recipe.build) {
    Invocation invocation = context.invocation(step, values);
    // make cannot tell that a variable has changed, nor with what the products that it finds were made.
    if (!context.recipe.build_tracks_flags)
      invocation.variables.insert(invocation.variables.begin(), "GNUMAKEFLAGS=--always-make");
    invocation.out = context.workspace / "build.log";
    const Outcome outcome = run_program(invocation, context.recipe.secrets);
    if (!outcome.failure.empty()) return "the build failed: " + outcome.failure;
  }
  return "";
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

void require_work_done(const WorkerContext& context, const FileActivity& activity) {
  const Recipe& recipe = context.recipe;
  const bool wrote_nothing =
      activity.written.empty() && fs::is_empty(context.trial_folder.path()) && context.watch.is_complete();
  const bool follows_another = context.state.builds.size() > 1;
  const bool had_to_write = recipe.builds_in_place ? follows_another || !recipe.build_tracks_flags
                                                   : !context.state.products.empty();
  if (!wrote_nothing || !recipe.build_is_needed || !had_to_write) return;
  common::reject(
      "the build wrote nothing, so it seems to take what another configuration built for up to date; let it "
      "always "
      "rebuild, as by a first step that cleans, or build into {{dir}}");
}

void build(WorkerContext& context, const Json& values, const std::string& key) {
  BuildRecord& record = context.state.builds[key];
  // A build that a deadline ends has undone the last one, and must not count as made.
  record.failure = "the build did not end";
  context.state.last_build.clear();
  context.state.save(context.workspace);
  // It builds under the name that launches use, since products may hold their own path.
  context.trial_folder.make_empty();
  const FileActivity activity = context.watch.observe([&] { record.failure = run_steps(context, values); });
  require_room(context.workspace);
  if (!activity.written.empty()) require_room(activity.written.begin()->parent_path());
  remember_products(context, activity, record);
  if (record.failure.empty()) {
    require_work_done(context, activity);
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

}  // namespace command
