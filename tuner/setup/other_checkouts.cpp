// Looks through a description's paths for those that lead into another checkout.
#include "tuner/setup/other_checkouts.hpp"

#include <unistd.h>

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "tuner/setup/checkout.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// A setting may be JSON, shell code or a list of folders. A path with spaces is whole between its quotes.
std::set<fs::path> paths_named_in(const std::string& text, const fs::path& folder) {
  std::set<fs::path> paths;
  for (const char* separators : {"\"'", "\"' \t\\=:;,&|<>()[]"}) {
    for (std::string word : split_list(text, separators)) {
      if (word.starts_with("-I") || word.starts_with("-L") || word.starts_with("-C")) word.erase(0, 2);
      for (const std::string_view home : {"~/", "$HOME/"}) {
        if (word.starts_with(home)) word.replace(0, home.size(), environment_variable("HOME") + "/");
      }
      std::error_code missing;
      if (!word.empty() && fs::exists(folder / word, missing)) paths.insert(link_target(folder / word));
    }
  }
  return paths;
}

// Data that git does not track may well be kept in one checkout for all.
bool is_code_of(const fs::path& checkout, const fs::path& path) {
  std::error_code missing;
  const bool is_program = fs::is_regular_file(path, missing) && access(path.c_str(), X_OK) == 0;
  return is_program || fs::exists(path / "CMakeCache.txt", missing) || is_tracked(checkout, path);
}

}  // namespace

void require_own_checkout(const Environment& environment, const Options& options, const Values& settings,
                          const Declaration& declaration) {
  if (!environment.plugin.space_from_file() || options.config_file.empty()) return;
  const fs::path folder = fs::absolute(options.config_file).parent_path();
  const std::optional<fs::path> ours = repository_root(folder);
  if (!ours) return;
  std::set<fs::path> paths;
  for (const std::string& file : declaration.source_files) paths.insert(link_target(file));
  for (const auto& [name, value] : settings) paths.merge(paths_named_in(to_string(value), folder));
  // The contents of inputs are part of the problem, wherever they lie.
  for (const std::string& file : declaration.input_files) paths.erase(link_target(file));
  for (const fs::path& path : paths) {
    const std::optional<fs::path> theirs = repository_root(path);
    if (!theirs || theirs == ours || !share_history(*ours, *theirs) || !is_code_of(*theirs, path)) continue;
    throw InputError(
        "{} lies in another checkout of this repository, so this one's code would not be measured; in {}, "
        "name "
        "it by a path relative to that file",
        path.string(), options.config_file.string());
  }
}

}  // namespace tune
