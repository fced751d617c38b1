// `tune run`: aligns two scans, and writes the pose.
#pragma once

#include <tune/job.hpp>

#include "plugins/registration/workload.hpp"

namespace registration {

using AddVariants = void (*)(tune::Problem&, const Workload&);

// Throws tune::Wrong if the scans do not match at any pose that it finds.
void align_scans(tune::Job& job, AddVariants add_variants);

}  // namespace registration
