// Keeps two tuners from timing on one GPU, or building in one folder, at once.
#pragma once

#include <functional>
#include <vector>

#include "base/files.hpp"

namespace tune {

inline constexpr const char* waiting_for_device = "waiting for another tune to finish with this GPU";

// Waits for the lock on the device, and holds it as long as the result lives. Calls `waiting` once if
// another tuner has it. Throws Interrupted.
Descriptor lock_device(const std::string& uuid, const std::function<void()>& waiting);

// The same for the folders that a problem writes to. `waiting` gets a message.
std::vector<Descriptor> lock_folders(std::vector<std::string> folders,
                                     const std::function<void(const std::string&)>& waiting);

}  // namespace tune
