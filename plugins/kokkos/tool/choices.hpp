// The file of choices, and which of them holds for a launch.
#pragma once

#include <string_view>

#include "plugins/kokkos/tool/protocol.hpp"

namespace kokkos_tool {

struct ReadyChoice : Choice {
  std::vector<double> fractions;  // Empty for a variable.
};

// Throws std::exception, with the cause.
std::vector<ReadyChoice> parse_choices(std::string_view text);
std::vector<ReadyChoice> read_choices(const char* path);

// The one that was tuned for this, or null. `choices` are of its label and of this machine.
const ReadyChoice* choice_for(const std::vector<ReadyChoice>& choices, const Subject& subject,
                              std::uint64_t view_bytes);

}  // namespace kokkos_tool
