// The flags whose meaning depends on the backends that a run uses.
#pragma once

#include "tuner/setup/environment.hpp"
#include "tuner/setup/progress.hpp"
#include "tuner/space/space.hpp"

namespace tune {

bool uses_device(const Space& space);

// Only a GPU has an energy counter, so a goal that needs one leaves the other variants out, with a note.
// Throws InputError if there is none.
Options with_goal_applied(const Environment& environment, Options options, std::vector<std::string>& notes);

// Says which of the given flags do nothing for the backends of this space.
void remark_on_idle_flags(const Options& options, const Space& space, Progress& progress);

}  // namespace tune
