// Holds the answer of a run that reuses a winner against that of the run it came from.
#pragma once

#include "results/records/records.hpp"
#include "tuner/setup/progress.hpp"

namespace tune {

// Says so if the answer has changed. Another machine may round differently, so against its run that is only a
// note, and the result is false.
bool has_turned_wrong(const Run& before, const Run& now, bool is_same_machine, Progress& progress);

}  // namespace tune
