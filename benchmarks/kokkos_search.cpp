// How near a search of 30 trials comes to an exhaustive one, for each kernel of a Kokkos program:
// kokkos-search-benchmark SEEDS ROUNDS PROGRAM [ARGUMENT...]
//
// The exported choices of all searches are timed afresh and in turn, so that none is judged by the times that
// picked it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "benchmarks/cold_run.hpp"
#include "plugins/kokkos/tool/protocol.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;
using KernelTimes = std::map<std::string, std::vector<double>>;  // In seconds, by label.

void run_or_throw(const Words& command) {
  const Captured result = capture(command, 3600);
  if (!result.succeeded) throw InputError("{} failed: {}{}", join(command, " "), result.out, result.err);
}

// Returns the file of choices.
fs::path search(const fs::path& config, const std::string& name, Words flags) {
  const fs::path run = config.parent_path() / (name + ".jsonl");
  fs::path choices = config.parent_path() / (name + ".json");
  flags.insert(flags.begin(), {program_folder() / "tune", "--config", config, "--out", run});
  run_or_throw(flags);
  run_or_throw({program_folder() / "tune", "export", run, "--format", "kokkos", "--out", choices});
  return choices;
}

void time_kernels(const Words& program, const fs::path& choices, KernelTimes& times) {
  const ScratchFolder reports;
  create_directories(reports.path());
  const std::string library = program_folder().parent_path() / "lib/libtruetune-kokkos.so";
  Words command{"env",
                "KOKKOS_TUNE_INTERNALS=1",
                "KOKKOS_PROFILE_LIBRARY=" + library,
                "KOKKOS_TOOLS_LIBS=" + library,
                fmt::format("{}={}", kokkos_tool::choices_variable, choices.string()),
                fmt::format("{}={}", kokkos_tool::report_variable, reports.path().string())};
  command.insert(command.end(), program.begin(), program.end());
  run_or_throw(command);
  const std::string text = read_file(*fs::directory_iterator(reports.path()), UINT64_MAX);
  for (const auto& timing : nlohmann::json::parse(text).get<kokkos_tool::Report>().timings) {
    if (!timing.kind.empty()) times[timing.label].push_back(timing.seconds);
  }
}

// The mean of the faster half, since a disturbance only adds time.
double typical_s(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  seconds.resize((seconds.size() + 1) / 2);
  return std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
}

// times[0] are those of Kokkos's own choices, and times[1] those of the exhaustive search.
void print_ratios(const std::vector<KernelTimes>& times) {
  constexpr double near_ratio = 1.03;
  fmt::print("Times over those of the exhaustive search: with Kokkos's own choices, and with each seed's\n");
  std::vector<double> ratios;
  for (const auto& [label, best] : times[1]) {
    fmt::print("{:16} {:6.3f}  ", label, typical_s(times[0].at(label)) / typical_s(best));
    for (const KernelTimes& seed : std::span(times).subspan(2)) {
      ratios.push_back(typical_s(seed.at(label)) / typical_s(best));
      fmt::print(" {:6.3f}", ratios.back());
    }
    fmt::print("\n");
  }
  double log_sum = 0;
  for (const double ratio : ratios) log_sum += std::log(ratio);
  fmt::print("{} of {} are within 3%; the geometric mean is {:.3f} and the worst {:.3f}\n",
             std::ranges::count_if(ratios, [](double ratio) { return ratio <= near_ratio; }), ratios.size(),
             std::exp(log_sum / static_cast<double>(ratios.size())), std::ranges::max(ratios));
}

void measure(int seeds, int rounds, Words program) {
  const ScratchFolder folder;
  program.front() = fs::absolute(program.front());
  const fs::path config = folder.path() / "job.toml";
  write_file_atomically(config, "plugin = 'kokkos'\n[problem]\nrun = " + nlohmann::json(program).dump());
  std::vector<fs::path> choices{
      "", search(config, "exhaustive", {"--strategy", "exhaustive", "--trials", "9999"})};
  for (int seed = 1; seed <= seeds; ++seed)
    choices.push_back(
        search(config, std::to_string(seed), {"--trials", "30", "--seed", std::to_string(seed)}));
  std::vector<KernelTimes> times(choices.size());
  // A process inherits the pages that the one before it gave back, so a fixed order would favour some.
  std::vector<std::size_t> order(choices.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) time_kernels(program, choices[i], times[i]);
  }
  print_ratios(times);
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  if (argc < 4) throw tune::InputError("usage: kokkos-search-benchmark SEEDS ROUNDS PROGRAM [ARGUMENT...]");
  tune::measure(std::max(std::stoi(argv[1]), 1), std::max(std::stoi(argv[2]), 1), {argv + 3, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
