// Finds the winner: checks the finalists, promotes the next for each failure, and times those that pass.
#pragma once

#include "tuner/engine/session.hpp"

namespace tune {

// Records the finalists' trials, and fills in the summary's best, ties and sanitized.
void run_finals(Session& session, const Configuration& default_config, bool sanitize, Summary& summary);

}  // namespace tune
