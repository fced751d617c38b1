// The closing summary of a run, for a terminal.
#pragma once

#include <filesystem>

#include "results/records/records.hpp"

namespace tune {

// Those that are established, and then the others.
std::string promises_text(const std::vector<Promise>& promises);

// An unfinished run gets its best so far, marked as not verified.
std::string summary_text(const Run& recorded, const std::filesystem::path& path);

}  // namespace tune
