// Runs one configuration under the tools of compute-sanitizer, each in a worker of its own.
#pragma once

#include <set>

#include "harness/client/sanitizer_verdict.hpp"
#include "harness/client/worker.hpp"

namespace tune {

// Throws InputError if it is not installed.
void require_compute_sanitizer();

// `instances` are those whose reference is in `references`. What keeps a tool from its work, such as its
// deadline or its absence, is a gap in the verdict and never a finding.
SanitizerVerdict run_sanitizer(const SanitizerJob& job, const ProblemSpec& problem,
                               const std::set<Instance>& instances, const Descriptor& references,
                               const WorkerEvents& events);

}  // namespace tune
