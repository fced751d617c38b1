// A run's parts in words: a program's kernels, or its benchmarks.
#pragma once

#include "results/records/records.hpp"

namespace tune {

// The names of the columns, and then a row for each part. Columns that would be empty are left out.
std::vector<std::vector<std::string>> part_rows(const Summary& summary);

}  // namespace tune
