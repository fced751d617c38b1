// Whole files, for plugins. Both functions throw tune::BadInput, which names the path and the cause.
#pragma once

#include <filesystem>
#include <string>

namespace common {

std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);
// Creates the folders, and leaves the whole file or none. The file is `contents` and then `more`.
void write_file(const std::filesystem::path& path, std::string_view contents, std::string_view more = {});

// The first line of a compiler's or a program's output that speaks of an error, or else its last.
std::string telling_line(std::string_view output);

}  // namespace common
