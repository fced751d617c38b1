// Keeps the user's BENCHMARK_* variables from the Google Benchmark that times our finals.
#pragma once

namespace tune {

// That library reads them while it is loaded, so they are hidden before any library is. Call this first in
// main: it brings them back, for the user's own programs.
void restore_benchmark_variables();

}  // namespace tune
