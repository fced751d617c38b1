// Makes sure that what a launch finds was built with its own parameters. Equal builds are made once in a run.
#pragma once

#include "plugins/command/worker_context.hpp"

namespace command {

// Equal for configurations that have the same build commands and variables.
std::string build_key(const Recipe& recipe, const common::Json& values);

// Builds if that is needed, and resets the trial's folder to the products. Throws Invalid if the build fails.
void prepare_trial_dir(WorkerContext& context, const common::Json& values);

// In a builder, for a later prepare_trial_dir.
void build_for_later(const tune::Problem& problem, const Recipe& recipe, common::Json values);

// After a launch. Throws BadInput if it ran what was built for another configuration.
void require_own_build(WorkerContext& context, const common::Json& values);

}  // namespace command
