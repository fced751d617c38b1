// Finds the configuration that one run recorded among those of another run, or of a space.
#pragma once

#include "results/records/declaration.hpp"

namespace tune {

// Whether they are one value that was recorded in two ways. A baseline has ~ for the home folder, a number
// may have been spelled anew, and release 0.1 gave all the values of a list one type.
bool recorded_alike(const Value& one, const Value& other);
bool recorded_alike(const Configuration& one, const Configuration& other);

// These prefer what is equal to what is alike. Null if there is neither.
const Trial* find_recorded(const Trials& trials, const Configuration& config);
const Value* find_recorded(const Parameter& parameter, const Value& value);

}  // namespace tune
