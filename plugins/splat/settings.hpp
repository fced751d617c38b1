// The settings, and the model and cameras that they describe.
#pragma once

#include "plugins/splat/workload.hpp"

namespace splat {

void describe(tune::Settings& settings);

Op read_op(const tune::Stage& stage);

// Reads or generates the model.
Workload load_workload(tune::Problem& problem);

}  // namespace splat
