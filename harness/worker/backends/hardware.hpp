// Describes the machine that this process may use.
#pragma once

#include "harness/protocol/messages.hpp"

namespace tune {

Cpu probe_cpu();
void probe_gpus(Hardware& hardware);

// Of all the cores that this job may use; it takes about 0.2 s.
Ceilings measure_cpu_ceilings();

// What the host has available, or less if the job's control group allows less.
std::uint64_t free_host_bytes();

}  // namespace tune
