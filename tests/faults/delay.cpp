// A plugin whose launches take a known time: `twins` equal configurations, of which number 7 may be faster.
// DELAY_FACTOR in the environment stands for a later build that is slower, and DELAY_WRONG for one in which
// so many of the first twins are wrong.
#include <tune/plugin.hpp>

#include <chrono>
#include <numeric>

#include "tests/faults/delay.hpp"

namespace {

void describe(tune::Settings& settings) {
  settings.add("microseconds", 200.0, "Length of a launch", 0, 1e8);
  settings.add("twins", 20, "Configurations", 1, 1000);
  settings.add("advantage", 0.0, "Share by which twin 7 is faster", 0, 1);
  settings.add("scratch_mib", 0, "Twin i takes i times this much scratch, and 1 / (i + 1) of the time", 0,
               1024);
  settings.input("A file, whose contents only identify the problem");
}

bool is_wrong(int twin) {
  const char* below = std::getenv("DELAY_WRONG");
  return below != nullptr && twin < std::stoi(below);
}

void open(tune::Problem& problem) {
  if (const auto file = problem.setting<std::filesystem::path>("input"); !file.empty())
    problem.input_file(file);
  const auto done = problem.output<std::int32_t>("done", 1);
  problem.expect(done, [](std::size_t) { return 1; });
  std::vector<int> twins(problem.setting<std::size_t>("twins"));
  std::iota(twins.begin(), twins.end(), 0);
  const auto prepare = [](tune::Trial& trial) {
    const int twin = trial.parameter("twin");
    const auto mebibytes = trial.setting<std::size_t>("scratch_mib");
    trial.scratch<char>("table", twin * mebibytes << 20);
    const double share =
        mebibytes > 0 ? 1.0 / (twin + 1) : 1 - (twin == 7 ? trial.setting<double>("advantage") : 0);
    const char* factor = std::getenv("DELAY_FACTOR");
    return std::chrono::nanoseconds(std::llround(1000 * share * (factor != nullptr ? std::stod(factor) : 1) *
                                                 trial.setting<double>("microseconds")));
  };
#ifdef TUNE_WITH_CUDA
  problem.variant("cuda", "spin").parameter("twin", twins).prepare([=](tune::Trial& setup) -> tune::Launch {
    return [=, length = prepare(setup)](tune::Trial& trial) {
      launch_delay(length.count(), trial[done], trial.stream());
    };
  });
#endif
  problem.variant("cpu", "spin").parameter("twin", twins).prepare([=](tune::Trial& setup) -> tune::Launch {
    return
        [=, length = prepare(setup), answer = is_wrong(setup.parameter("twin")) ? 2 : 1](tune::Trial& trial) {
          trial.step("spin");
          for (const auto end = std::chrono::steady_clock::now() + length;
               std::chrono::steady_clock::now() < end;) {
          }
          *trial[done] = answer;
        };
  });
}

}  // namespace

TUNE_PLUGIN(.name = "delay", .summary = "launches of known length", .describe = describe, .open = open)
