// The variant that runs on CUDA.
#pragma once

#include "plugins/splat/workload.hpp"

namespace splat {

void add_cuda_variant(tune::Problem& problem, const Workload& workload);

}  // namespace splat
