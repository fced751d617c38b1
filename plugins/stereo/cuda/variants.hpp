// The CUDA variants: a red-black checkerboard, and a sweep with one thread per column.
#pragma once

#include "plugins/stereo/workload.hpp"

namespace stereo {

void add_cuda_variants(tune::Problem& problem, const SharedWorkload& workload);

}  // namespace stereo
