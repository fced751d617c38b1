// Loads the files of --prior.
#pragma once

#include "tuner/search/prior.hpp"
#include "tuner/setup/progress.hpp"

namespace tune {

// A folder stands for the run files in it. One that shares no configuration with `space` is reported and
// left out. Throws InputError for a file that cannot be read.
std::vector<Prior> read_priors(const std::vector<std::filesystem::path>& paths, const Space& space,
                               const Goal& goal, Progress& progress);

}  // namespace tune
