// A plugin around an existing library. With no reference at hand, its usual block size gives one.
#include <tune/plugin.hpp>

#include "copies.hpp"

namespace {

void describe(tune::Settings& settings) {
  settings.add("n", 4'000'000, "Elements", 2, 2e9);
}

void open(tune::Problem& problem) {
  const std::size_t n = problem.setting<std::size_t>("n") + (problem.awkward() ? 13 : 0);
  const auto x = problem.input("x", problem.uniform(n, 1.0F, 3.0F));
  const auto y = problem.output<float>("y", n);
  problem.expect_default(y, {.relative = 1e-5, .absolute = 1e-5});

  std::vector<int> sizes{256};
  for (const auto& copy : copies()) sizes.push_back(copy.first);
  problem.variant("cuda", "library").parameter("block_size", sizes).prepare([=](tune::Trial& trial) {
    return copies().at(trial.parameter("block_size"))(x, y);
  });
}

}  // namespace

TUNE_PLUGIN(.name = "wrapped", .summary = "standardizes values, through a library", .describe = describe,
            .open = open)
