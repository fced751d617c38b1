// Runs with chosen times.
#include "tests/support/invented.hpp"

#include <fmt/core.h>

#include "results/stats/statistics.hpp"
#include "results/store/run_file.hpp"

namespace tune::test {
namespace {

Trial final_trial(const Configuration& config, double time_ms, double scatter, std::uint64_t peak_bytes) {
  Trial trial{config, Status::ok, Verified::final};
  for (const double offset : {-1.0, 1.0, -1.0, 1.0, -1.0, 1.0})
    trial.samples_ms.push_back({time_ms * (1 + offset * scatter)});
  trial.time_ms = estimate(trial.samples_ms).value;
  trial.interval_ms = estimate(trial.samples_ms).interval;
  trial.peak_bytes = peak_bytes;
  trial.steps_ms = {{"load", 0.25}, {"work", time_ms - 0.25}};
  return trial;
}

}  // namespace

Configuration tiled(std::int64_t block, std::int64_t rows) {
  return {"cuda", "tiled", {{"block", block}, {"rows", rows}}};
}

Run invent(const Invented& spec) {
  Run run;
  Header& header = run.header;
  header.started = fmt::format("2026-03-{:02}T02:00:00Z", spec.day);
  header.plugin = "demo";
  header.machine = spec.machine;
  header.problem = {{"n", spec.n}};
  header.changed_settings = {"n"};
  header.problem_hash = std::to_string(spec.n);
  header.bytes = 1e9;
  header.gpu = Gpu{spec.machine, "GPU-1234", "9.0", 1 << 30, 400, true, {}, Ceilings{1e13, 2e12}};
  run.trials.record(final_trial(tiled(32), 2 * spec.time_ms, spec.scatter, 1 << 20));
  run.trials.record(final_trial(tiled(64), spec.time_ms, spec.scatter, 1 << 28));
  run.trials.record({tiled(32, 2), Status::crashed, {}, "it fell over"});
  run.trials.record({tiled(64, 2), Status::wrong, {}, "y[7]: got NaN", spec.time_ms / 3});
  run.summary = Summary{tiled(64), tiled(32)};
  return run;
}

void store(const Sandbox& sandbox, const std::string& name, const Run& run) {
  sandbox.write(name, run_text(run, false));
}

Run hostile_run(const Invented& spec) {
  Run run = invent(spec);
  Header& header = run.header;
  header.plugin = header.build.flags = header.host = hostile;
  header.machine = hostile + spec.machine;
  header.commit = hostile + std::to_string(spec.day);
  header.tags[hostile] = hostile + "\n\x1b[2J</script>";
  Configuration odd = tiled(16);
  odd.parameters[hostile] = hostile;
  run.trials.record({odd, Status::wrong, {}, hostile, 0.1});
  run.summary->notes = {hostile};
  return run;
}

}  // namespace tune::test
