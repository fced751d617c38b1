// Gathers a run's constraints and conditions for its run file.
#pragma once

#include "tuner/setup/environment.hpp"

namespace tune {

// `tune bench` applies no constraint of the user's, and keeps those of the runs whose winners it checks.
SpaceRules recorded_rules(const Environment& environment, const Options& options,
                          const Declaration& declaration, const Header& header);

}  // namespace tune
