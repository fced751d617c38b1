// What is said of the parts of a program: their shares, and what the winner gains in each.
#pragma once

#include "tuner/engine/run_context.hpp"

namespace tune {

// Process i of both was measured in the same round. It sets the times and the speed-up.
void compare_part(PartResult& part, const Samples& default_ms, const Samples& winner_ms);

// The declared parts, the longest first, or else those that the winner reported in the finals.
std::vector<PartResult> part_results(const RunContext& context, const Summary& summary);

}  // namespace tune
