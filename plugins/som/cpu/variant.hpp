// The variant that runs on Kokkos.
#pragma once

#include "plugins/som/workload.hpp"

namespace som {

void add_cpu_variant(tune::Problem& problem, const Workload& workload);

}  // namespace som
