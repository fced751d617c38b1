// What becomes of the files that a job meant to replace, when it does not succeed.
#pragma once

#include <map>
#include <string>

#include "tuner/setup/progress.hpp"

namespace tune {

// By path: the stamp that the file had before the job.
using EarlierOutputs = std::map<std::string, std::string>;

bool any_was_replaced(const EarlierOutputs& outputs);
// Renames those that are unchanged, since a later step would take them for this job's result. They may be the
// only good ones, so they are kept.
void set_aside(const EarlierOutputs& outputs, Progress& progress);

}  // namespace tune
