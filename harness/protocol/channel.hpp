// Sends and receives bytes on a worker's socket, along with open files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace tune {

inline constexpr std::size_t max_passed_descriptors = 3;

// False if the other end is closed.
bool send_bytes(int socket, std::string_view bytes, std::span<const int> descriptors = {});

// Waits for some bytes, and appends them and the descriptors that came along. False if the other end is
// closed.
bool receive_bytes(int socket, std::string& bytes, std::vector<Descriptor>& descriptors);

}  // namespace tune
