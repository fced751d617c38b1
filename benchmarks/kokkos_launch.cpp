// What a kernel's launch costs on one thread, without the tool library and with it: kokkos-launch-benchmark
// [LIBRARY], with Google Benchmark's flags.
#include <benchmark/benchmark.h>
#include <tune/kokkos.hpp>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "plugins/kokkos/tool/machine.hpp"

namespace {

template <class Policy>
void launch(benchmark::State& state, const std::string& label, const Policy& policy) {
  while (state.KeepRunning()) Kokkos::parallel_for(label, policy, [](auto...) {});
}

void range(benchmark::State& state) {
  launch(state, "range", Kokkos::RangePolicy<>(0, 1));
}

void tiles(benchmark::State& state, const std::string& label) {
  launch(state, label, Kokkos::MDRangePolicy<Kokkos::Rank<2>>({0, 0}, {2, 2}));
}

BENCHMARK(range);
BENCHMARK_CAPTURE(tiles, untuned, "untuned");
BENCHMARK_CAPTURE(tiles, tuned, "tuned");

// No search would choose a tile for so brief a kernel.
void write_choice(const std::filesystem::path& path) {
  kokkos_tool::Choice choice{{.label = "tuned",
                              .kind = kokkos_tool::kind::tile,
                              .rank = 2,
                              .space = "OpenMP",
                              .view_bytes = {0},
                              .machine = kokkos_tool::this_machine()},
                             "2x2"};
  choice.machine.kokkos = tune::detail::kokkos_version();
  choice.machine.threads = 1;
  std::ofstream(path) << nlohmann::json{{"format", kokkos_tool::choices_format},
                                        {"choices", std::vector{choice}}};
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const auto choices = std::filesystem::temp_directory_path() / ("kokkos-launch-" + std::to_string(getpid()));
  setenv("KOKKOS_NUM_THREADS", "1", 1);
  if (argc > 1) {
    write_choice(choices);
    setenv(kokkos_tool::choices_variable, choices.c_str(), 1);
    setenv("KOKKOS_PROFILE_LIBRARY", argv[1], 1);
    setenv("KOKKOS_TUNE_INTERNALS", "1", 1);
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::filesystem::remove(choices);
  benchmark::RunSpecifiedBenchmarks();
}
