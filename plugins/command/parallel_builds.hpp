// Builds that write only into {dir}, made side by side in extra workers ahead of their trials.
//
// Each gets a folder of its own for {dir}. Products may hold that path, so it then becomes a symbolic link to
// the folder that launches use. Building ahead only saves time: whatever goes wrong with it, the trial builds
// again, alone. The same holds for a build's test.
#pragma once

#include "plugins/command/worker_context.hpp"

namespace command {

// In a builder. `key` is the name of the build.
void build_ahead(const tune::Problem& problem, const Recipe& recipe, common::Json values,
                 const std::string& key);

// What builders have written in the program's folders since the last call. If there is anything, none of
// their products can be trusted.
std::optional<Paths> take_stray_writes(const std::filesystem::path& workspace);

// Moves the products into the trial's folder, which must be empty. False if the build was not made ahead.
bool take_built_products(const WorkerContext& context, const std::string& key);

// The key of the test that those products have passed, if any.
std::optional<std::string> test_passed_ahead(const std::filesystem::path& workspace, const std::string& key);
bool test_failed_ahead(const std::filesystem::path& workspace, const std::string& key);

// Writes the trial's folder for each folder of a builder, so that outputs which name it still compare.
std::string with_trial_folder(std::string output, const WorkerContext& context);

}  // namespace command
