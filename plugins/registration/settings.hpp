// The settings, and the clouds that they describe.
#pragma once

#include "plugins/registration/workload.hpp"

namespace registration {

void describe(tune::Settings& settings);

// Without the scans' sizes.
Task read_task(const tune::Stage& stage);

// Where ICP finds a source scan: where its file has it, or with its median on the target's.
enum class Start : std::uint8_t { as_given, centred };

// Reads or generates the clouds.
Workload load_workload(tune::Problem& problem, Start start = Start::as_given);

}  // namespace registration
