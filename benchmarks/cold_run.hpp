// Runs tune as a benchmark needs it: with empty caches, and without compute-sanitizer, which is outside the
// budget.
#pragma once

#include <cstdlib>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/scratch_folder.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "results/store/run_file.hpp"

namespace tune {

using Words = std::vector<std::string>;

struct TimedRun {
  Run run;
  double wall_s = 0;
};

inline std::string test_plugin_path(const std::string& name) {
  return program_folder().parent_path() / "lib/test-plugins" / (name + ".so");
}

inline TimedRun tune_cold(const std::string& backend, const Words& arguments) {
  const ScratchFolder folder;
  const std::string file = folder.path() / "run.jsonl";
  setenv("TUNE_CACHE_DIR", (folder.path() / "cache").c_str(), 1);
  setenv("TUNE_STATE_DIR", (folder.path() / "state").c_str(), 1);
  Words command{program_folder() / "tune", "--backend", backend, "--out", file};
  if (backend == "cuda") command.emplace_back("--sanitize=false");
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Stopwatch watch;
  const Captured result = capture(command, 600);
  const double wall_s = watch.seconds();
  if (!result.succeeded) throw InputError("{} failed: {}{}", join(command, " "), result.out, result.err);
  return {.run = read_run(file), .wall_s = wall_s};
}

inline bool wins_alone(const Run& run, const std::string& parameter, const Value& value) {
  return run.summary->ties.empty() && run.summary->unresolved.empty() &&
         run.best()->config.parameters.at(parameter) == value;
}

}  // namespace tune
