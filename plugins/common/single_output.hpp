// For jobs whose result is one file.
#pragma once

#include <tune/job.hpp>

#include <functional>
#include <string>
#include <string_view>

namespace common {

// Claims the job's output, and writes what `make` returns to it. If `make` throws, an earlier result in that
// place is removed, since a later step would take it for this job's. `is_result` tells one from its first
// bytes; any other file stays.
void write_single_output(tune::Job& job, bool (*is_result)(std::string_view start),
                         const std::function<std::string()>& make);

}  // namespace common
