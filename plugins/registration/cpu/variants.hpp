// The variants that run on Kokkos.
#pragma once

#include "plugins/registration/workload.hpp"

namespace registration {

void add_cpu_variants(tune::Problem& problem, const Workload& workload);

}  // namespace registration
