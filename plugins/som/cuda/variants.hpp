// The variants that run on CUDA.
#pragma once

#include "plugins/som/workload.hpp"

namespace som {

void add_cuda_variants(tune::Problem& problem, const Workload& workload);

}  // namespace som
