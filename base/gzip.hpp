// Unpacks gzip.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tune {

bool is_gzip(std::string_view bytes);

// Files that were joined with cat, or padded with zeros, are read whole. Throws InputError, which starts with
// `name`, if the data is damaged or unpacks to more than `max_bytes`.
std::string gunzip(std::string_view packed, std::string_view name, std::uint64_t max_bytes);

}  // namespace tune
