// The settings, and the inputs that they describe.
#pragma once

#include "plugins/som/workload.hpp"

namespace som {

void describe(tune::Settings& settings);

// Reads or generates the samples and the first codebook.
Workload load_workload(tune::Problem& problem, bool is_job);
Workload outline_of_job(const tune::Problem& problem);

}  // namespace som
