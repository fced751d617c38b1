// Chooses which recorded runs `tune bench` measures again on this machine.
#pragma once

#include "results/store/history.hpp"
#include "tuner/setup/options.hpp"

namespace tune {

struct PlannedBench {
  const Entry* model = nullptr;  // Its problem is opened.
  bool own = false;              // The model is of this machine.
  Entries runs;                  // Of its case, on all machines.
  std::string obstacle;          // Why this machine's run cannot be measured; empty if it can.
};

// `newest` has one run for each series. Says which cases are left out. Throws InputError if all are.
std::vector<PlannedBench> plan_benches(const Entries& newest, const Options& given);

// Throws InputError.
Options bench_options(const PlannedBench& bench, const Options& given);

}  // namespace tune
