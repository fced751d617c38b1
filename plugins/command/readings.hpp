// Reads the time and the metrics that a launch has printed, or has written as a Google Benchmark program.
#pragma once

#include "plugins/command/benchmark_times.hpp"
#include "plugins/command/printed_metric.hpp"
#include "plugins/command/worker_context.hpp"
#include "plugins/command/write_counter.hpp"

namespace command {

constexpr std::uint64_t max_output_bytes = 1 << 30;

// A file that the program has written. Throws Wrong if it is missing or too large.
std::string read_output(const std::filesystem::path& path);

class Readings {
 public:
  explicit Readings(const Recipe& recipe);

  // Before each run of the program.
  void ask_for_benchmarks(const WorkerContext& context, Invocation& invocation);
  // Null if the program gives no time of its own.
  std::optional<double> time_ms(WorkerContext& context);
  // Empty unless it is a Google Benchmark program.
  [[nodiscard]] const BenchmarkTimes& benchmarks_ms() const { return benchmarks_ms_; }
  // Reports the metrics that are printed in this file, in place of any earlier values.
  void report_metrics_in(WorkerContext& context, const std::filesystem::path& file) const;
  [[nodiscard]] std::string without_time_and_metrics(const std::string& printed) const;

 private:
  void read_benchmarks(WorkerContext& context);

  std::optional<TimeFinder> time_finder_;
  std::map<std::string, MetricFinder> metric_finders_;
  BenchmarkTimes benchmarks_ms_;
  std::optional<WriteCounter> benchmark_writes_;
};

}  // namespace command
