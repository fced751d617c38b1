// A plugin with state that outlives a trial, in sound ways and in an unsound one. The job is y = factor * x.
#include <tune/plugin.hpp>

#include <algorithm>
#include <chrono>
#include <thread>

namespace {

void describe(tune::Settings& settings) {
  settings.add("needs_start", false, "Keep in the problem what the start stage makes");
}

void open(tune::Problem& problem) {
  const std::size_t n = problem.awkward() ? 301 : 256;
  const auto x = problem.input("x", problem.uniform(n, 1.0F, 2.0F));
  const auto y = problem.output<float>("y", n);
  // It comes with the seed and is in no buffer, like a camera's pose.
  const auto factor = static_cast<float>(problem.seed() + 2);
  problem.expect(y, [=, values = problem.values(x)](std::size_t i) { return factor * values[i]; });

  const auto started = std::make_shared<bool>(!problem.setting<bool>("needs_start"));
  problem.variant("cpu", "stateful")
      .parameter("kind", {"sound", "keeps_its_answer"})
      .start([=](tune::ConfiguredStage& /*stage*/) { *started = true; })
      .launch([=](tune::Trial& trial) {
        if (!*started) throw std::logic_error("it was not started");
        static const std::size_t size_of_process = n;
        static std::vector<float> kept;
        const bool keeps = trial.parameter<std::string>("kind") == "keeps_its_answer";
        if (keeps && !kept.empty()) {
          std::ranges::copy(kept, trial[y]);
          return;
        }
        for (std::size_t i = 0; i < size_of_process; ++i) trial[y][i] = factor * trial[x][i];
        if (keeps) kept.assign(trial[y], trial[y] + n);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      });
}

}  // namespace

TUNE_PLUGIN(.name = "stateful", .summary = "keeps state between trials", .describe = describe, .open = open)
