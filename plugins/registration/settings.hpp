// The settings, and the clouds that they describe.
#pragma once

#include "plugins/registration/files/scan.hpp"
#include "plugins/registration/workload.hpp"

namespace registration {

void describe(tune::Settings& settings);

// Without the scans' sizes.
Task read_task(const tune::Stage& stage);

// Where ICP finds a source scan: where its file has it, or with its median on the target's.
enum class Start : std::uint8_t { as_given, centred };

struct Scans {
  Scan source;
  Scan target;  // Empty except in ICP.
};

// Those that the settings name. What was skipped or assumed is noted.
Scans read_scans(const tune::Stage& stage);

Workload workload_of_scans(tune::Problem& problem, const Scans& scans, Start start);

// Reads or generates the clouds.
Workload load_workload(tune::Problem& problem);

}  // namespace registration
