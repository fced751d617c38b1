// What a report of 10,000 runs costs: report-benchmark RUN FOLDER
//
// It fills FOLDER with copies of RUN, as nights of a few series and then as 10,000 different ones.
#include <fmt/core.h>
#include <sys/resource.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

constexpr int runs = 10000;
constexpr int machines = 4;

void measure(const Run& model, const std::filesystem::path& folder, int nights) {
  const std::string whole = run_text(model, false);
  const std::string body = whole.substr(whole.find('\n') + 1);
  for (int i = 0; i < runs; ++i) {
    Run head{model.header, {}, {}};
    const int night = i % nights;
    const int problem = i / nights / machines;
    head.header.started = fmt::format("2026-{:02}-{:02}T02:00:00Z", 1 + night / 28, 1 + night % 28);
    head.header.machine = fmt::format("machine {}", i / nights % machines);
    head.header.problem["size"] = std::int64_t{problem + 1};
    head.header.changed_settings.emplace_back("size");
    head.header.problem_hash = std::to_string(problem);
    write_file_atomically(folder / fmt::format("{}.jsonl", i), run_text(head, false) + body);
  }
  const Stopwatch watch;
  const Captured done =
      capture({program_folder() / "tune", "report", folder, "--out", folder / "report.html"}, 600);
  if (!done.succeeded) throw InputError("{}", done.err);
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  fmt::print("{} runs of {}, {} nights: {:.1f} s, at most {} MB; the page has {}\n", runs,
             format_bytes(whole.size()), nights, watch.seconds(), usage.ru_maxrss * 1024 / 1000000,
             format_bytes(file_size(folder / "report.html")));
}

}  // namespace
}  // namespace tune

int main(int argc, char** argv) try {
  if (argc != 3) throw tune::InputError("usage: report-benchmark RUN FOLDER");
  for (const int nights : {100, 1}) tune::measure(tune::read_run(argv[1]), argv[2], nights);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
