// Finds the winner: checks the finalists, promotes the next for each failure, and times those that pass.
#pragma once

#include "tuner/engine/value_checks.hpp"

namespace tune {

// Records the finalists' trials, and fills in what the summary says of the winner and its equals.
void run_finals(RunContext& context, ValueChecks& values, const Configuration& default_config,
                Summary& summary);

}  // namespace tune
