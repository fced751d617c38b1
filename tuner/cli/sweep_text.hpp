// The table that ends a sweep: each size's winner, and where the CPU and the GPU cross over.
#pragma once

#include "results/records/records.hpp"

namespace tune {

// `swept` names the settings that vary; crossovers are looked for along the last of them.
std::string sweep_text(const std::vector<Run>& runs, const std::vector<std::string>& swept);

}  // namespace tune
