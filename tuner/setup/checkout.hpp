// The git checkout that a folder belongs to, and its commit.
#pragma once

#include "base/process.hpp"
#include "tuner/setup/options.hpp"

namespace tune {

// Null outside of git.
std::optional<std::filesystem::path> repository_root(const std::filesystem::path& folder);
// That of the working directory, or else the working directory itself.
std::filesystem::path current_checkout();

// Whether a program has written the config file for one of its calls, in the cache. Such a file belongs to no
// checkout, wherever the cache is.
bool is_saved_call(const std::filesystem::path& config_file);

// Relative to the current checkout if it lies inside, and otherwise absolute.
std::string location_of(const std::filesystem::path& path);

// Whether two checkouts are clones, copies or worktrees of one repository.
bool share_history(const std::filesystem::path& ours, const std::filesystem::path& theirs);
// Whether git tracks the file, or a file in the folder.
bool is_tracked(const std::filesystem::path& checkout, const std::filesystem::path& path);

// Of the tracked files that differ from the commit, in the config file's checkout. Run files and the config
// and matrix files do not count. Empty if there are none.
std::string uncommitted_edits_hash(const Options& options);

// Runs git in a folder.
Captured ask_git(const std::filesystem::path& folder, std::vector<std::string> words);
// With "-dirty" for uncommitted changes. Null outside of git.
std::optional<std::string> commit_in(const std::filesystem::path& folder);

}  // namespace tune
