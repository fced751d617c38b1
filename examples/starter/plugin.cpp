// The problem, its check and its CPU variant: y = x * x + 1.
#include <tune/kokkos.hpp>
#include <tune/plugin.hpp>

#include "kernel.hpp"

namespace {

void describe(tune::Settings& settings) {
  settings.add("n", 1'000'000, "Elements", 1, 2e9);
}

void open(tune::Problem& problem) {
  // Finalists must also pass at a size that divides by nothing.
  const std::size_t n = problem.setting<std::size_t>("n") + (problem.awkward() ? 13 : 0);
  // Timed on values in [-1, 1); finalists must also pass on large and small ones, zeros and others.
  const auto x = problem.input("x", problem.random<float>(n));
  const auto y = problem.output<float>("y", n);
  // The reference: plain code, in double precision.
  problem.expect(y, [in = problem.values(x)](std::size_t i) { return double{in[i]} * in[i] + 1; });

#ifdef TUNE_WITH_CUDA
  add_cuda_variant(problem, x, y);
#endif
  tune::kokkos_variant(problem, "loop").parameter("chunk", {1024, 64, 65536}).launch([=](tune::Trial& trial) {
    const auto in = tune::kokkos_view(trial, x);
    const auto out = tune::kokkos_view(trial, y);
    const Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::Schedule<Kokkos::Dynamic>> range(
        0, n, Kokkos::ChunkSize(trial.parameter("chunk")));
    Kokkos::parallel_for(range, [=](std::size_t i) { out(i) = in(i)*in(i) + 1; });
  });
}

}  // namespace

TUNE_PLUGIN(.name = "starter", .summary = "y = x * x + 1", .describe = describe, .open = open)
