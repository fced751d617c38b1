// What reports of many runs cost: report-benchmark RUN FOLDER, with Google Benchmark's flags.
//
// It fills FOLDER with copies of RUN. The page gets 10,000, as nights of a few series and then as so many
// different ones. The site gets a year of 200 series.
#include <fmt/chrono.h>
#include <sys/resource.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "benchmarks/once.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

constexpr int machines = 4;

void store_copies(const Run& model, const fs::path& folder, int series, int nights) {
  constexpr std::time_t first_night = 1735696800;
  constexpr std::time_t day_s = 86400;
  const std::string whole = run_text(model, false);
  const std::string body = whole.substr(whole.find('\n') + 1);
  for (int i = 0; i < series * nights; ++i) {
    Header header = model.header;
    const int night = i % nights;
    const int problem = i / nights / machines;
    header.id = std::to_string(i);
    header.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(first_night + night * day_s));
    header.commit = hash_bytes(header.started);
    header.revision =
        Revision{.date = header.started, .depth = night, .repository = "https://example.org/app"};
    header.machine = fmt::format("machine {}", i / nights % machines);
    header.problem["size"] = std::int64_t{problem + 1};
    header.changed_settings.emplace_back("size");
    header.problem_hash = std::to_string(problem);
    write_file_atomically(folder / fmt::format("{}.jsonl", i), run_text({.header = header}, false) + body);
  }
}

// The peak is that of the largest report so far.
double report_s(const fs::path& runs, const char* format, const fs::path& out,
                benchmark::UserCounters& counters) {
  const Stopwatch watch;
  const Captured done =
      capture({program_folder() / "tune", "report", runs, "--format", format, "--out", out}, 600);
  const double seconds = watch.seconds();
  if (!done.succeeded) throw InputError("{}", done.err);
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  counters["peak_mb"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  counters["page_kib"] = static_cast<double>(file_size(is_directory(out) ? out / "index.html" : out)) / 1024;
  return seconds;
}

void register_report(const Run& model, const fs::path& folder, const char* format, int series, int nights) {
  const std::string name = fmt::format("{}/series:{}/nights:{}", format, series, nights);
  register_once(name, benchmark::kSecond, [=](benchmark::UserCounters& counters) {
    const fs::path own = folder / fmt::format("{}-{}", format, series);
    store_copies(model, own / "runs", series, nights);
    return report_s(own / "runs", format, own / "report", counters);
  });
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 3) throw tune::InputError("usage: report-benchmark RUN FOLDER");
  const tune::Run model = tune::read_run(argv[1]);
  tune::register_report(model, argv[2], "html", 100, 100);
  tune::register_report(model, argv[2], "html", 10000, 1);
  tune::register_report(model, argv[2], "site", 200, 365);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
