// The smallest complete plugin: y = 2.5 x, on CUDA and on Kokkos.
#include <tune/kokkos.hpp>
#include <tune/plugin.hpp>

#include "plugins/vector/cuda.hpp"

namespace {

constexpr float factor = 2.5F;
constexpr std::size_t max_family_size = 16'411;  // Each family costs several references.

void describe(tune::Settings& settings) {
  settings.add("n", 1'000'001, "Elements", 1, 2e9);
}

// Finalists must also pass at sizes that divide by nothing, and on other families of values.
std::size_t size_for(tune::Problem& problem) {
  const auto n = problem.setting<std::size_t>("n");
  const std::array<std::size_t, 4> sizes{n, (n / 3 + 1000) | 1, 1031, 1};
  const std::size_t size = sizes.at(problem.awkward_size(sizes.size() - 1));
  return problem.standard_family(TUNE_F32) ? std::min(size, max_family_size) : size;
}

void open(tune::Problem& problem) {
  const std::size_t n = size_for(problem);
  const auto x = problem.input("x", problem.random<float>(n));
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
