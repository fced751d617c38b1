// Reads a TOML config file into options.
#pragma once

#include "tuner/setup/options.hpp"

namespace tune {

inline constexpr std::uint64_t max_config_bytes = 1 << 20;

// A file of JSON is taken for T1, which a plugin reads.
// Both throw InputError, which names the file and the line. `path` is also what relative paths start from.
void read_config(const std::filesystem::path& path, Options& options);
void parse_config(std::string_view text, const std::filesystem::path& path, Options& options);

}  // namespace tune
