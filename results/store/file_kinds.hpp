// Tells when a file that is named as an output is plainly something else.
#pragma once

#include "base/output_guard.hpp"

namespace tune {

// For an OutputGuard. It knows run files, config files, programs and their sources, and tables that Truetune
// did not write, by their first 64 KiB and their names.
ForeignKind foreign_file_kind(const std::filesystem::path& path);

}  // namespace tune
