// What every plugin that runs a program does when its problem is opened.
#pragma once

#include "plugins/command/runner.hpp"

namespace command {

// Declares the program's code, its build and its checks. The variant is left to the caller.
std::shared_ptr<Runner> open_program(tune::Problem& problem, Recipe given);

// For tune::Plugin. A folder that cannot be written to, or a full disk, is no fault of one configuration.
bool is_bad_input(const std::exception& error);

}  // namespace command
