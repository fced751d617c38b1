// Finds a build's products, also in a tree that was built before the run, and sets their times back.
#include "plugins/command/aged_products.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "plugins/command/make_targets.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// A make calls the next one only once its own target is out of date.
constexpr int max_nested_makes = 4;

fs::file_time_type long_ago() {
  return std::chrono::file_clock::from_sys(std::chrono::sys_seconds() + std::chrono::days(20 * 365));
}

// It sets the time of access too, since a change of the other alone would show in the watch as a write.
bool set_time(const fs::path& path, fs::file_time_type time) {
  const auto since_epoch = std::chrono::file_clock::to_sys(time).time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_epoch);
  const timespec stamp{.tv_sec = seconds.count(),
                       .tv_nsec = std::chrono::nanoseconds(since_epoch - seconds).count()};
  const std::array times{stamp, stamp};
  return utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0;
}

// CMake and Meson keep the flags that they were configured with. Compiling again there would give the same
// program, and hide that a parameter has not reached it.
bool is_in_configured_tree(const fs::path& path) {
  std::error_code unreadable;
  for (fs::path folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "CMakeCache.txt", unreadable) || fs::exists(folder / "meson-private", unreadable))
      return true;
  }
  return false;
}

bool needs_forcing(const Recipe& recipe, const Words& step) {
  if (!tracks_its_arguments(step)) return recipe.build_varies;
  // Ninja does not see what its commands take from the environment.
  return tool_of(step) == "ninja" && recipe.variables_vary;
}

Paths known_products(const WorkerContext& context, const common::Json& values) {
  Paths products;
  for (const auto& [path, file] : context.written_files.files()) {
    const bool is_edited = is_code(path) && file.last_stamp != tune::file_stamp(path);
    if (file.by_build && file.is_used && !is_edited) products.insert(path);
  }
  const Words run = expand_all(context.recipe.run, values);
  const fs::path program =
      (context.recipe.description.folder / (run.empty() ? "" : run[0])).lexically_normal();
  walk_folders(program_folders(context.recipe), [&](const fs::directory_entry& entry) {
    const fs::path& path = entry.path();
    if (path.extension() == ".o" || (path == program && !is_code(path))) products.insert(path);
    return path != context.workspace;
  });
  return products;
}

}  // namespace

AgedProducts::AgedProducts(const WorkerContext& context, const Words& step, const common::Json& values) {
  if (!needs_forcing(context.recipe, step)) return;
  for (const fs::path& path : known_products(context, values)) age(path);
  if (is_make(step)) age_make_targets(context, step, values);
}

AgedProducts::~AgedProducts() {
  for (const auto& [path, time] : times_) {
    if (std::error_code gone; fs::last_write_time(path, gone) == long_ago()) set_time(path, time);
  }
}

Paths AgedProducts::remade() const {
  Paths paths;
  for (const auto& [path, old_time] : times_) {
    std::error_code gone;
    if (fs::last_write_time(path, gone) != long_ago() && !gone) paths.insert(path);
  }
  return paths;
}

void AgedProducts::age(const fs::path& path) {
  std::error_code error;
  // A link's time is that of its target, which may be a source.
  if (times_.contains(path) || !fs::is_regular_file(fs::symlink_status(path, error)) ||
      is_in_configured_tree(path))
    return;
  const fs::file_time_type time = fs::last_write_time(path, error);
  if (!error && set_time(path, long_ago())) times_[path] = time;
}

void AgedProducts::age_make_targets(const WorkerContext& context, const Words& step,
                                    const common::Json& values) {
  Invocation make = context.invocation(step, values);
  make.out = context.workspace / "targets.log";
  for (int depth = 0; depth < max_nested_makes; ++depth) {
    const std::size_t known = times_.size();
    for (const fs::path& target : derived_targets(make, context.recipe.secrets)) age(target);
    context.problem.renew_deadline();
    if (times_.size() == known) break;
  }
}

}  // namespace command
