// Measures what `tune explain` tells.
#pragma once

#include "tuner/loop/bench.hpp"
#include "tuner/loop/progress.hpp"

namespace tune {

// Of the run's winner, and its default or what `asked` makes of the winner. `options` give the run's problem.
// Throws InputError, also if the winner fails today.
Explanation explain_run(const Bench& bench, const Options& options, const Run& run,
                        const std::vector<Assignment>& asked, Progress& progress);

}  // namespace tune
