// The git checkout that a folder belongs to, and its commit.
#pragma once

#include "tuner/setup/options.hpp"

namespace tune {

// Null outside of git.
std::optional<std::filesystem::path> repository_root(const std::filesystem::path& folder);
// That of the working directory, or else the working directory itself.
std::filesystem::path current_checkout();

// Relative to the current checkout if it lies inside, and otherwise absolute.
std::string location_of(const std::filesystem::path& path);

// TUNE_COMMIT, or else the commit of the code that is measured: that of `described_in`, the folder of a
// program's config file, or of a plugin that was given by its path, or of the working directory.
std::optional<std::string> measured_commit(const Options& options, const std::filesystem::path& described_in);

}  // namespace tune
