// One run: from a problem to its winner and its run file.
#pragma once

#include "tuner/setup/environment.hpp"
#include "tuner/setup/progress.hpp"

namespace tune {

struct Outcome {
  Run run;
  std::filesystem::path path;
  // Set if the run ended early; what it found until then is in `run`.
  std::exception_ptr stopped_by;
};

// `neighbour` is the run of the nearest size in a sweep, or null; it serves as a prior.
// Throws InputError or Interrupted if that happens before there is a run file.
Outcome tune_problem(const Environment& environment, const Options& asked, const Values& settings,
                     const Run* neighbour, Progress& progress, Stopwatch clock);

}  // namespace tune
