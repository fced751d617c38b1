// Runs several measurements in random order through Google Benchmark.
#include "tuner/engine/interleave.hpp"

#include <benchmark/benchmark.h>

#include <array>
#include <exception>

namespace tune {
namespace {

// The samples are kept by those who take them, grouped by process, which no reporter could do.
class SilentReporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

// Flags are the only way to ask for interleaving, and they overrule BENCHMARK_* in the environment.
void configure() {
  static std::array<std::string, 5> words{"tune", "--benchmark_enable_random_interleaving=true",
                                          "--benchmark_filter=all",
                                          "--benchmark_out=", "--benchmark_list_tests=false"};
  std::array<char*, words.size()> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments.at(i) = words.at(i).data();
  int count = arguments.size();
  benchmark::Initialize(&count, arguments.data());
}

void take_samples(benchmark::State& state, const Measurement& measurement, std::exception_ptr& error) {
  for (int index = 0; state.KeepRunning(); ++index) {
    std::optional<double> time_ms;
    try {
      if (!error) time_ms = measurement.sample(index);
    } catch (...) {
      error = std::current_exception();
    }
    if (!time_ms) {
      state.SkipWithError("given up");
      return;
    }
    state.SetIterationTime(*time_ms / 1000);
  }
}

}  // namespace

void interleave(const std::vector<Measurement>& measurements) {
  if (measurements.empty()) return;
  configure();
  std::exception_ptr error;
  for (const Measurement& measurement : measurements) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
    benchmark::RegisterBenchmark(measurement.name.c_str(),
                                 [&](benchmark::State& state) { take_samples(state, measurement, error); })
        ->UseManualTime()
        ->Iterations(measurement.samples)
        ->Repetitions(1);
  }
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  if (error) std::rethrow_exception(error);
}

}  // namespace tune
