// A plugin that is slow in each of the ways that `tune explain` knows.
#include <tune/plugin.hpp>

#include "tests/faults/sluggish.hpp"

namespace {

constexpr std::size_t sluggish_bytes = 32 << 20;

// Each step needs the one before, so the compiler keeps to the type's width.
template <class T>
T iterate(int steps) {
  volatile float factor = 0.5F;
  const T scale = T{} + factor;
  T value = scale;
  for (int i = 0; i < steps; ++i) value = ((value * scale + scale) * scale + scale) * scale + scale;
  return value;
}

void open(tune::Problem& problem) {
  const auto done = problem.output<std::int32_t>("done", 1);
  problem.expect(done, [](std::size_t) { return 1; });
  problem.work(1e6, 4);
#ifdef TUNE_WITH_CUDA
  problem.variant("cuda", "device")
      .parameter("way", {"too_few_blocks", "launches", "transfers", "host", "spills", "none"})
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        return
            [=, device = setup.scratch<std::byte>("device", sluggish_bytes),
             pinned = setup.scratch<std::byte>("pinned", sluggish_bytes, TUNE_PINNED)](tune::Trial& trial) {
              launch_sluggishly(trial.parameter<std::string>("way"), device, pinned, sluggish_bytes,
                                trial[done], trial.stream());
            };
      });
#endif
  problem.variant("cpu", "host")
      .parameter("lanes", {1, 4})
      .parameter("repeats", {8, 1})
      .launch([=](tune::Trial& trial) {
        using Four = float __attribute__((vector_size(16)));
        const int steps = 20'000 * trial.parameter("repeats");
        *trial[done] =
            (trial.parameter("lanes") == 1 ? iterate<float>(4 * steps) : iterate<Four>(steps)[3]) > 0.9F ? 1
                                                                                                         : 2;
      });
}

}  // namespace

TUNE_PLUGIN(.name = "sluggish", .summary = "slow in known ways", .open = open)
