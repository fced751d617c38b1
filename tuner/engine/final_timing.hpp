// Times the finalists afresh, in rounds that each have their own worker processes.
#pragma once

#include "tuner/engine/final_plan.hpp"

namespace tune {

struct Timed {
  Trial trial;     // Final, with its estimates.
  Samples joules;  // One per round, if the goal needs them.
};

// `checked` holds each finalist's trial from the final checks. A finalist that fails is recorded and left
// out.
std::vector<Timed> time_finalists(Session& session, const FinalPlan& plan,
                                  const std::map<Configuration, Trial>& checked);

}  // namespace tune
