// Ends a run: the finals, and what is measured of the winner alone.
#pragma once

#include "tuner/engine/run_context.hpp"

namespace tune {

Summary conclude_run(RunContext& context, const Space& space);

}  // namespace tune
