// Collects the paths that a build's texts name, and compares their times with the build's start.
#include "plugins/command/outside_writes.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using SystemTime = std::chrono::system_clock::time_point;

constexpr std::size_t max_script_bytes = 1 << 20;

// Replaces a leading ~, $NAME, ${NAME} or $(NAME). Empty if the variable is not set.
std::string with_leading_variable(const std::string& word) {
  if (word.starts_with("~/")) return tune::environment_variable("HOME") + word.substr(1);
  if (!word.starts_with('$')) return word;
  const std::size_t slash = std::min(word.find('/'), word.size());
  std::string name = word.substr(1, slash - 1);
  std::erase_if(name,
                [](char letter) { return std::string_view("{}()").find(letter) != std::string_view::npos; });
  const std::string value = tune::environment_variable(name.c_str());
  return value.empty() ? "" : value + word.substr(slash);
}

void add_named_paths(const std::string& text, const fs::path& folder, Paths& paths) {
  // The quotes of "$HOME"/x do not end a word, and ${X:-/tmp} has a path of its own.
  const std::string plain = tune::replace_all(tune::replace_all(text, "\"/", "/"), ":-", " ");
  for (std::string word : tune::split_list(plain, " \t\n\"'`=:;,<>|&")) {
    // As in -o/tmp/x.
    if (word.starts_with('-') && word.size() > 2) word.erase(0, 2);
    word = with_leading_variable(word);
    word.erase(std::min(word.find_first_of("$*?{}()"), word.size()));
    const bool is_absolute = word.starts_with('/') && word.find_first_not_of('/') != std::string::npos;
    if (is_absolute || word.starts_with("..")) paths.insert((folder / word).lexically_normal());
  }
}

bool has_changed_since(const fs::path& path, SystemTime start) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return false;
  const auto changed =
      std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return changed >= (start - coarse_clock_lag).time_since_epoch();
}

// A file that has come and gone has changed the folder that held it.
bool shows_a_write(fs::path path, SystemTime start) {
  std::error_code unreadable;
  const bool is_folder = fs::is_directory(path, unreadable);
  while (!fs::exists(path, unreadable) && path.has_relative_path()) path = path.parent_path();
  bool has_changed = has_changed_since(path, start);
  if (has_changed || !is_folder) return has_changed;
  walk_folders({path}, [&](const fs::directory_entry& entry) {
    has_changed = has_changed || has_changed_since(entry.path(), start);
    return !has_changed;
  });
  return has_changed;
}

}  // namespace

bool may_have_written_outside(const WorkerContext& context, const common::Json& values, const Paths& read,
                              SystemTime start) {
  const Recipe& recipe = context.recipe;
  common::Json without_dir = values;
  without_dir["dir"] = "dir";
  Words texts = expand_all(recipe.variables, without_dir);
  for (const Words& step : recipe.build)
    std::ranges::move(expand_all(step, without_dir), std::back_inserter(texts));
  Paths named;
  // An argument is a path as a whole too, blanks and all.
  for (const std::string& text : texts) {
    if (text.starts_with('/')) named.insert(text);
  }
  const Paths watched = program_folders(recipe);
  const auto is_watched = [&](const fs::path& path) {
    return std::ranges::any_of(watched,
                               [&](const fs::path& folder) { return tune::is_within(path, folder); });
  };
  Paths scripts = read;
  for (const auto& [source, hash] : context.state.source_hashes) {
    if (!is_watched(source) && is_code(source)) scripts.insert(source);
  }
  for (const fs::path& file : scripts) {
    std::error_code gone;
    const std::uintmax_t size = fs::file_size(file, gone);
    if (gone || size > max_script_bytes || is_compiler_input(file)) continue;
    std::string text = tune::read_file_part(file, 0, size);
    if (text.find('\0') == std::string::npos) texts.push_back(std::move(text));
  }
  for (const std::string& text : texts) add_named_paths(text, recipe.description.folder, named);

  walk_folders(watched, [&](const fs::directory_entry& entry) {
    if (std::error_code gone; entry.is_symlink(gone)) named.insert(fs::weakly_canonical(entry.path(), gone));
    return entry.path() != context.workspace;
  });
  return std::ranges::any_of(named, [&](const fs::path& path) {
    const bool is_known = is_watched(path) || tune::is_within(path, "/proc") || tune::is_within(path, "/sys");
    return !is_known && shows_a_write(path, start);
  });
}

}  // namespace command
