// The variants that run on Kokkos.
#pragma once

#include "plugins/splat/workload.hpp"

namespace splat {

void add_cpu_variants(tune::Problem& problem, const Workload& workload);

}  // namespace splat
