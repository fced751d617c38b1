// Ends a run: the finals, and what is measured of the winner alone.
#pragma once

#include "tuner/engine/value_checks.hpp"

namespace tune {

Summary conclude_run(RunContext& context, ValueChecks& values, const Space& space);

}  // namespace tune
