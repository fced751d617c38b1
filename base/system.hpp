// What this process can learn of where it runs.
#pragma once

#include <map>
#include <string>

namespace tune {

std::string host_name();
std::map<std::string, std::string> environment_variables();
// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace tune
