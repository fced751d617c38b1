// Ends a run: the finals, and what is measured of the winner alone.
#pragma once

#include "tuner/engine/options.hpp"
#include "tuner/engine/session.hpp"
#include "tuner/space/space.hpp"

namespace tune {

void conclude(Session& session, const Space& space, const Options& options, Summary& summary);

}  // namespace tune
