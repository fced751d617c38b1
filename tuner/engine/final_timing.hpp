// Times the finalists afresh, in rounds that each have their own worker processes.
#pragma once

#include "tuner/engine/final_plan.hpp"
#include "tuner/engine/value_checks.hpp"

namespace tune {

// `checked` holds each finalist's trial from the final checks. The results are final, with their estimates. A
// finalist that fails is recorded and left out.
std::vector<Trial> time_finalists(RunContext& context, ValueChecks& values, const FinalPlan& plan,
                                  const std::map<Configuration, Trial>& checked);

}  // namespace tune
