// Measures the harness's timing and costs by running tune: harness-benchmark cuda|cpu [RUNS_OF_THE_TIES],
// with Google Benchmark's flags.
#include <fmt/core.h>

#include "benchmarks/cold_run.hpp"
#include "benchmarks/once.hpp"
#include "results/stats/statistics.hpp"

namespace tune {
namespace {

using Counters = benchmark::UserCounters;

TimedRun tune_delay(const std::string& backend, Words arguments) {
  arguments.insert(arguments.begin(), {"--plugin", test_plugin_path("delay")});
  return tune_cold(backend, arguments);
}

// What a launch of a known length reads.
double launch_s(const std::string& backend, int microseconds) {
  const Words arguments{"--set",    "twins=1", "--set", fmt::format("microseconds={}", microseconds),
                        "--budget", "10s"};
  return tune_delay(backend, arguments).run.best()->time_ms.value() / 1000;
}

// The median of the checked trials on 1,000,001 floats, launches included.
double trial_s(const std::string& backend) {
  const Run run = tune_cold(backend, {"--plugin", "vector", "--strategy", "exhaustive"}).run;
  std::vector<double> costs_s;
  for (const Trial& trial : run.trials.all()) costs_s.push_back(trial.cost_s);
  return median(costs_s);
}

double budgeted_run_s(const std::string& backend, const std::string& budget, Counters& counters) {
  const auto [run, wall_s] =
      tune_delay(backend, {"--set", "twins=1000", "--set", "microseconds=5000", "--budget", budget});
  counters["trials"] = static_cast<double>(run.trials.all().size());
  return wall_s;
}

// timeout sends the signal after three seconds, in the middle of a launch of eight.
double interrupt_s(const std::string& backend) {
  const ScratchFolder folder;
  const Stopwatch watch;
  Process({"timeout", "--signal=INT", "3", program_folder() / "tune", "--backend", backend, "--out",
           folder.path(), "--plugin", test_plugin_path("delay"), "--set", "microseconds=8e6"},
          {})
      .wait(60);
  return watch.seconds() - 3;
}

// Of 20 launches of 200 us: how often all tie if they are equal, and how often one that is 5% shorter wins
// alone.
double ties_s(const std::string& backend, int runs, Counters& counters) {
  const Stopwatch watch;
  int tied = 0;
  int won = 0;
  for (int i = 0; i < runs; ++i) {
    const std::string seed = std::to_string(i);
    if (tune_delay(backend, {"--seed", seed}).run.summary->ties.size() == 19) ++tied;
    if (wins_alone(tune_delay(backend, {"--seed", seed, "--set", "advantage=0.05"}).run, "twin", Value(7)))
      ++won;
  }
  counters["runs"] = runs;
  counters["all_tie"] = tied;
  counters["wins_alone"] = won;
  return watch.seconds() / (2 * runs);
}

void register_all(const std::string& backend, int runs) {
  for (const int microseconds : {0, 100, 1000, 10000, 100000}) {
    register_once(fmt::format("launch/us:{}", microseconds), benchmark::kMicrosecond,
                  [=](Counters&) { return launch_s(backend, microseconds); });
  }
  register_once("checked_trial", benchmark::kMillisecond, [=](Counters&) { return trial_s(backend); });
  for (const std::string budget : {"5s", "10s"}) {
    register_once("budget/" + budget, benchmark::kSecond,
                  [=](Counters& counters) { return budgeted_run_s(backend, budget, counters); });
  }
  register_once("interrupt", benchmark::kMillisecond, [=](Counters&) { return interrupt_s(backend); });
  register_once("ties", benchmark::kSecond,
                [=](Counters& counters) { return ties_s(backend, runs, counters); });
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) throw tune::InputError("usage: harness-benchmark cuda|cpu [RUNS_OF_THE_TIES]");
  tune::register_all(argv[1], argc > 2 ? std::stoi(argv[2]) : 20);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
