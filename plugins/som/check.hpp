// Judges a trained map and its best units.
#pragma once

#include "plugins/som/workload.hpp"

namespace som {

void declare_check(tune::Problem& problem, const Workload& workload);

}  // namespace som
