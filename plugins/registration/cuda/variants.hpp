// The variants that run on CUDA.
#pragma once

#include "plugins/registration/workload.hpp"

namespace registration {

void add_cuda_variants(tune::Problem& problem, const Workload& workload);

}  // namespace registration
