// A plugin whose failures are easily laid at the wrong door. Its reference is its default configuration.
#include "tests/faults/blame.hpp"

#include <tune/plugin.hpp>

#include <unistd.h>

#include <fstream>
#include <thread>

namespace {

// What configurations leave to each other in their process, as they might a rounding mode.
float shared_factor = 2;

// The number of calls with this name so far, by all workers.
std::uintmax_t count_call(const tune::Stage& stage, const char* name) {
  create_directories(stage.workspace());
  std::ofstream(stage.workspace() / name, std::ios::app) << '.';
  return file_size(stage.workspace() / name);
}

void describe(tune::Settings& settings) {
  settings.add("trouble", "", "fails_to_reopen or hangs_in_open");
  settings.add("forbids_first", false, "Put a wrong value first, and forbid it");
}

void launch_kind(tune::Trial& trial, const std::string& kind, int number, const float* x,
                 std::span<float> y) {
  if (kind == "crashes") std::abort();
  if (kind == "starts_slowly" && number == 1 && !exists(trial.workspace() / "compiled")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    count_call(trial, "compiled");
  }
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = (kind == "victim" ? shared_factor : 2) * x[i];
  if (kind == "damages") shared_factor = 3;
  if (kind == "wrong" || trial.parameter("tile") == 5) y[3] += 1;
}

void open(tune::Problem& problem) {
  const auto trouble = problem.setting<std::string>("trouble");
  if (trouble == "fails_to_reopen" && problem.seed() == 0 && count_call(problem, "opened") % 3 == 2)
    throw tune::BadInput("the file is busy");
  while (trouble == "hangs_in_open") pause();
  const std::size_t n = problem.awkward() ? 131 : 1024;
  const auto x = problem.input("x", problem.uniform(n, 1.0F, 2.0F));
  const auto y = problem.output<float>("y", n);
  problem.expect_default(y);
  problem.variant("cpu", "blame")
      .parameter("kind",
                 {"sound", "damages", "bystander", "victim", "refuses", "crashes", "starts_slowly", "wrong"})
      .parameter("tile", problem.setting<bool>("forbids_first") ? std::vector{5, 4} : std::vector{4})
      .constraint("tile != 5")
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto kind = setup.parameter<std::string>("kind");
        if (kind == "refuses") throw tune::BadInput("the size does not suit it");
        return [=, number = 0](tune::Trial& trial) mutable {
          launch_kind(trial, kind, ++number, trial[x], {trial[y], n});
        };
      });
#ifdef TUNE_WITH_CUDA
  add_cuda_kinds(problem, x, y);
#endif
}

}  // namespace

TUNE_PLUGIN(.name = "blame", .summary = "fails for the faults of others", .describe = describe, .open = open)
