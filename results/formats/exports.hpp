// Runs in the formats of other tools.
#pragma once

#include "results/compare/comparison.hpp"

namespace tune {

// Every trial, as the Open Autotuning Results Schema (T4) 1.0.0.
std::string t4_json(const Run& run);

// Each newest run's winner as Google Benchmark writes its own: a repetition for each worker process.
std::string benchmark_json(const Entries& entries);

}  // namespace tune
