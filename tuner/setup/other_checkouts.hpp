// Keeps a run from measuring another checkout's code in the name of this one's commit.
#pragma once

#include "tuner/setup/environment.hpp"

namespace tune {

// Throws InputError if the config file names a source or a program in another checkout of its repository.
void require_own_checkout(const Environment& environment, const Options& options, const Values& settings,
                          const Declaration& declaration);

}  // namespace tune
