// Measures what `tune explain` tells.
#pragma once

#include <stdexcept>

#include "tuner/setup/environment.hpp"
#include "tuner/setup/progress.hpp"

namespace tune {

// The winner, or the configuration that was asked for, is wrong or does not run today.
struct NothingToExplain : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Of the run's winner, and its default or what `asked` makes of the winner. `options` give the run's problem.
// Throws InputError and NothingToExplain.
Explanation explain_run(const Environment& environment, const Options& options, const Run& run,
                        const std::vector<Assignment>& asked, Progress& progress);

}  // namespace tune
