// Picks the line of a failed program's output that says why.
#pragma once

#include <string>
#include <string_view>

namespace common {

// The first line of a compiler's or a program's output that speaks of an error, or else its last.
std::string telling_line(std::string_view output);

}  // namespace common
