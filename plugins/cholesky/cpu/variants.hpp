// The variants that run on Kokkos.
#pragma once

#include "plugins/cholesky/workload.hpp"

namespace cholesky {

template <class T>
void add_cpu_variants(tune::Problem& problem, const Workload<T>& workload);

}  // namespace cholesky
