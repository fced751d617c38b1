// How true the clocks are and how soon there is a checked winner, from running tune on a GPU:
// speed-benchmark CONFIG_FOLDER [RUNS_OF_THE_CLOCK], with Google Benchmark's flags.
#include <fmt/core.h>

#include "benchmarks/cold_run.hpp"
#include "benchmarks/once.hpp"
#include "results/stats/statistics.hpp"

namespace tune {
namespace {

using Counters = benchmark::UserCounters;

// Gives the time of the shortest kernel, and counts how often it wins alone.
double shortest_kernel_s(const Words& flags, int runs, Counters& counters) {
  const Value shortest(4000);
  Words arguments{"--plugin", test_plugin_path("brief"), "--param", "variant=wait"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  std::map<Value, std::vector<double>> times_us;
  int wins = 0;
  for (int i = 0; i < runs; ++i) {
    const Run run = tune_cold("cuda", arguments).run;
    for (const Trial& trial : run.trials.all())
      times_us[trial.config.parameters.at("cycles")].push_back(1000 * trial.time_ms.value());
    if (wins_alone(run, "cycles", shortest)) ++wins;
  }
  for (const auto& [cycles, times] : times_us) counters[to_string(cycles) + "_cycles_us"] = median(times);
  counters["runs"] = runs;
  counters["wins_alone"] = wins;
  return median(times_us.at(shortest)) / 1e6;
}

void register_clocks(int runs) {
  const auto add = [](const std::string& name, const Words& flags, int count) {
    register_once("clock/" + name, benchmark::kMicrosecond,
                  [=](Counters& counters) { return shortest_kernel_s(flags, count, counters); });
  };
  const int few = (runs + 3) / 4;
  add("cupti", {}, runs);
  add("events", {"--set", "profiler=true"}, few);
  add("launch", {"--clock", "launch"}, few);
}

struct Problem {
  std::string name;
  Words arguments;
};

std::vector<Problem> problems(const std::filesystem::path& configs) {
  const auto from_file = [&](const std::string& name, const char* budget) -> Problem {
    return {name, {"--config", configs / (name + ".toml"), "--budget", budget}};
  };
  const auto cholesky = [](const std::string& n, const std::string& batch) -> Problem {
    return {fmt::format("cholesky-{}x{}", n, batch),
            {"--plugin", "cholesky", "--set", "n=" + n, "--set", "batch=" + batch, "--budget", "12s"}};
  };
  return {from_file("cholesky-64x10000", "7s"),
          from_file("registration-edges", "7s"),
          from_file("som-small", "15s"),
          from_file("splat-gradient", "15s"),
          from_file("som-large", "70s"),
          cholesky("1024", "60"),
          cholesky("8192", "1"),
          cholesky("512", "640"),
          {"vector", {"--plugin", "vector", "--trials", "1"}},
          {"kernel-scale", {"--config", configs / "kernel-scale.toml", "--trials", "64"}}};
}

double whole_run_s(const Problem& problem, Counters& counters) {
  const auto [run, wall_s] = tune_cold("cuda", problem.arguments);
  const Summary& summary = run.summary.value();
  counters["winner_ms"] = run.best()->time_ms.value();
  counters["trials"] = static_cast<double>(run.trials.all().size());
  counters["tried_all"] = summary.exhausted ? 1 : 0;
  counters["search_s"] = summary.search_s.value();
  for (const auto& [expense, seconds] : summary.spent_s) counters[expense + "_s"] = seconds;
  return wall_s;
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) throw tune::InputError("usage: speed-benchmark CONFIG_FOLDER [RUNS_OF_THE_CLOCK]");
  tune::register_clocks(argc > 2 ? std::stoi(argv[2]) : 20);
  for (const tune::Problem& problem : tune::problems(argv[1])) {
    tune::register_once("run/" + problem.name, benchmark::kSecond,
                        [=](auto& counters) { return tune::whole_run_s(problem, counters); });
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
