// Memory that the current device can reach, between unmapped pages.
#pragma once

#include "harness/worker/backends/backend.hpp"

namespace tune {

// Both are null on a device that cannot do that, as some virtual GPUs cannot. They throw Failure.
std::optional<FencedBlock> map_device_memory(std::size_t bytes);
std::optional<FencedBlock> map_pinned_memory(std::size_t bytes);

}  // namespace tune
