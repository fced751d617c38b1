// The settings, and the clouds that they describe.
#pragma once

#include "plugins/registration/workload.hpp"

namespace registration {

void describe(tune::Settings& settings);

// Without the scans' sizes.
Task read_task(const tune::Stage& stage);

// Reads or generates the clouds.
Workload load_workload(tune::Problem& problem);

}  // namespace registration
