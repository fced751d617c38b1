// Google Benchmark for work that takes seconds and measures itself, such as a run of tune.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace tune {

// Returns the seconds to report, and may set counters.
using MeasuredWork = std::function<double(benchmark::UserCounters&)>;

// What `measure` throws becomes the benchmark's error.
inline void register_once(const std::string& name, benchmark::TimeUnit unit, const MeasuredWork& measure) {
  const auto run = [measure](benchmark::State& state) {
    try {
      while (state.KeepRunning()) state.SetIterationTime(measure(state.counters));
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(1)->UseManualTime()->Unit(unit);
}

}  // namespace tune
