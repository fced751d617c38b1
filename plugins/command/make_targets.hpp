// Asks GNU make which files it makes from others, so that those can be made to look out of date.
#pragma once

#include "plugins/command/file_watch.hpp"
#include "plugins/command/program.hpp"

namespace command {

// The targets in what `make --print-data-base` prints, for all the makes that it calls. Left out are those
// that a parameter cannot change and that a user may have edited: a target without prerequisites, a plain
// copy, and the makefile with all that it is made from.
Paths derived_targets_in(const std::string& data_base);

// The same for a make command, which is run with --dry-run.
Paths derived_targets(Invocation make, const tune::Secrets& secrets);

}  // namespace command
