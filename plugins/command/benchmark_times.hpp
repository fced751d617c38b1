// The times of a Google Benchmark program, from the JSON file that it is asked to write.
#pragma once

#include <map>
#include <set>

#include "plugins/command/program.hpp"

namespace command {

using BenchmarkTimes = std::map<std::string, double>;  // Of one iteration, in milliseconds, by name.

// Other programs ignore this.
void ask_for_benchmark_file(Invocation& invocation, const std::filesystem::path& file);

// The median of each one's repetitions. Skipped ones are left out. Throws Wrong for a benchmark that reports
// an error, and for a file that is cut short.
BenchmarkTimes parse_benchmark_times(std::string_view json);

// Leaving a benchmark out would change the mean. Throws Wrong.
void require_same_benchmarks(const BenchmarkTimes& times, const std::set<std::string>& expected);

// There must be at least one.
double geometric_mean_ms(const BenchmarkTimes& times);

}  // namespace command
