// The `test` command, which runs once for each build.
#pragma once

#include "plugins/command/worker_context.hpp"

namespace command {

// Two configurations of one build share a test, unless a parameter reaches it in another way.
std::string test_key(const Recipe& recipe, const std::string& build_key, common::Json values);

// The trial's folder holds the build's products. True if the test had to run, and so may have changed them.
// Throws Wrong if it fails or has failed, and BadInput if it tests nothing.
bool require_test_passes(WorkerContext& context, const std::string& build_key, const common::Json& values);

// In a builder. `variables` are those of its build.
bool test_passes_ahead(const Recipe& recipe, const common::Json& values, const Words& variables,
                       const std::filesystem::path& log);

}  // namespace command
