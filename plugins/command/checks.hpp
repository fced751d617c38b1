// Declares how a launch is judged: against the default configuration's output, or by the user's check
// command.
#pragma once

#include "plugins/command/runner.hpp"

namespace command {

void declare_checks(tune::Problem& problem, const std::shared_ptr<Runner>& runner);

}  // namespace command
