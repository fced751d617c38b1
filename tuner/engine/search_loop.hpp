// Screens what a strategy proposes, until only the finals' share of the budget is left.
#pragma once

#include "tuner/engine/session.hpp"
#include "tuner/search/strategy.hpp"

namespace tune {

// The default configuration runs first; trials already in the run file are not repeated. So many `builders`
// compile the next configurations meanwhile.
void run_search(Session& session, const Space& space, Strategy& strategy,
                std::optional<std::uint64_t> max_trials, int builders);

}  // namespace tune
