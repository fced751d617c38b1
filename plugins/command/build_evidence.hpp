// Refuses a build that has left the program as another configuration built it.
#pragma once

#include "plugins/command/worker_context.hpp"

namespace command {

// The files that the run command names, and the sources: a build may write them where no watch sees it.
Stamps stamp_named_files(const WorkerContext& context, const common::Json& values);

// After a build that succeeded, while its products are in {dir}. It refuses one that wrote nothing, and notes
// in `record` how this build differs from the last in ways that no tool tracks.
void judge_build(WorkerContext& context, const common::Json& values, BuildRecord& record);

// After a launch that succeeded. If its build differed from the one before, it must have changed something
// that launches use.
void require_rebuilt(const WorkerContext& context, const common::Json& values, const BuildRecord& record);

}  // namespace command
