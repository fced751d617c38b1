// Runs several blocks in random order through Google Benchmark.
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

// Flags are the only way to ask for interleaving. The library also takes its verbosity from the variable V.
void configure() {
  static std::array<std::string, 3> words{"tune", "--benchmark_enable_random_interleaving=true", "--v=0"};
  std::array<char*, words.size()> arguments{};
  for (std::size_t i = 0; i < words.size(); ++i) arguments.at(i) = words.at(i).data();
  int count = arguments.size();
  benchmark::Initialize(&count, arguments.data());
}

void take_samples(benchmark::State& state, const SampleBlock& block, std::exception_ptr& error) {
  for (int index = 0; state.KeepRunning(); ++index) {
    std::optional<double> time_ms;
    try {
      if (!error) time_ms = block.sample(index);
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

void interleave(const std::vector<SampleBlock>& blocks) {
  if (blocks.empty()) return;
  configure();
  std::exception_ptr error;
  for (const SampleBlock& block : blocks) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers.
    benchmark::RegisterBenchmark(block.name.c_str(),
                                 [&](benchmark::State& state) { take_samples(state, block, error); })
        ->UseManualTime()
        ->Iterations(block.samples)
        ->Repetitions(1);
  }
  SilentReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::ClearRegisteredBenchmarks();
  if (error) std::rethrow_exception(error);
}

}  // namespace tune
