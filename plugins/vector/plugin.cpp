// The smallest complete plugin: y = 2.5 x, on CUDA and on Kokkos.
#include <tune/kokkos.hpp>
#include <tune/plugin.hpp>

#include "plugins/vector/cuda.hpp"

namespace {

constexpr float factor = 2.5F;

void describe(tune::Settings& settings) {
  settings.add("n", 1'000'001, "Elements", 1, 2e9);
}

void open(tune::Problem& problem) {
  auto n = problem.setting<std::size_t>("n");
  if (problem.awkward()) n = (n / 3 + 1000) | 1;  // Another size, and an odd one.
  const auto x = problem.input("x", problem.uniform(n, -1.0F, 1.0F));
  const auto y = problem.output<float>("y", n);
  problem.work(static_cast<double>(n), static_cast<double>(2 * n * sizeof(float)));
  problem.expect(y, [in = problem.values(x)](std::size_t i) { return double{factor} * in[i]; },
                 {.relative = 1e-6});

#ifdef TUNE_WITH_CUDA
  add_cuda_variant(problem, factor, x, y);
#endif
  tune::kokkos_variant(problem, "scale")
      .parameter("chunk", {16384, 1024, 262144})
      .launch([=](tune::Trial& trial) {
        const float* in = trial[x];
        float* out = trial[y];
        const auto chunk = trial.parameter<std::size_t>("chunk");
        const std::size_t chunks = (n - 1) / chunk + 1;
        Kokkos::parallel_for(Kokkos::RangePolicy<Kokkos::OpenMP>(0, chunks), [=](std::size_t part) {
          const std::size_t end = std::min(n, (part + 1) * chunk);
          for (std::size_t i = part * chunk; i < end; ++i) out[i] = factor * in[i];
        });
      });
}

}  // namespace

TUNE_PLUGIN(.name = "vector", .summary = "scales a vector; the smallest example", .describe = describe,
            .open = open)
