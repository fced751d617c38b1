// What a choice was tuned on.
#pragma once

#include "plugins/kokkos/tool/protocol.hpp"

namespace kokkos_tool {

// Call it once Kokkos has started its backends. The version is left empty.
Machine this_machine();

// From the number that Kokkos gives a tool with each kernel.
const char* space_name(std::uint32_t device_id);

}  // namespace kokkos_tool
