// `tune run`: trains a map and writes somoclu's files.
#pragma once

#include <tune/job.hpp>

#include "plugins/som/workload.hpp"

namespace som {

void train_and_write(tune::Job& job, const Workload& workload, std::span<const float> data);

}  // namespace som
