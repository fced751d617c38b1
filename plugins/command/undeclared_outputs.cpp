// Finds the files that each launch of the default writes alike, and compares them with later launches'.
#include "plugins/command/undeclared_outputs.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "base/text.hpp"
#include "plugins/command/outputs.hpp"
#include "plugins/command/parallel_builds.hpp"
#include "plugins/command/sources.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// A log, or what a launch makes if it compiles its program.
bool is_by_product(const fs::path& path) {
  static constexpr std::array extensions{".log", ".o",  ".a", ".so",  ".d",
                                         ".i",   ".ii", ".s", ".ptx", ".cubin"};
  std::error_code gone;
  const bool is_program = (fs::status(path, gone).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return is_program || is_code(path) || std::ranges::count(extensions, path.extension().string()) > 0;
}

// Of the last launch.
Paths possible_results(Runner& runner) {
  const FileActivity& activity = runner.activity();
  Paths files = runner.written();
  std::erase_if(files, [&](const fs::path& path) {
    std::error_code gone;
    const std::uintmax_t size = fs::file_size(path, gone);
    return size == 0 || size > max_output_bytes || activity.read.contains(path) || is_by_product(path);
  });
  return files;
}

std::string contents_of(Runner& runner, const fs::path& path) {
  return with_trial_folder(read_output(path), runner.context());
}

fs::path kept_copy(const WorkerContext& context, const fs::path& path) {
  return context.workspace / ("expected-" + tune::hash_bytes(path.string()));
}

// Those that the last launch and one more write alike.
Paths repeated_results(Runner& runner, bool in_another_second) {
  std::map<fs::path, std::string> hashes;
  for (const fs::path& path : possible_results(runner)) hashes[path] = tune::hash_file(path);
  if (hashes.empty()) return {};
  if (in_another_second) {
    const auto next_second = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now());
    std::this_thread::sleep_until(next_second + coarse_clock_lag);
  }
  runner.launch();
  Paths files = possible_results(runner);
  std::erase_if(files, [&](const fs::path& path) {
    return !hashes.contains(path) || hashes.at(path) != tune::hash_file(path);
  });
  return files;
}

}  // namespace

void find_undeclared_outputs(Runner& runner, std::string_view printed) {
  const bool prints_number = printed.find_first_of("0123456789") != std::string_view::npos;
  // A file with the time of day in it must not be among those that are compared.
  const Paths files = repeated_results(runner, !prints_number);
  if (files.empty()) return;
  WorkerContext& context = runner.context();
  Words names;
  for (const fs::path& path : files) names.push_back(context.name_of(path));
  if (prints_number) {
    context.problem.note("only standard output is compared, but the program also writes " +
                         tune::join(names, ", ") + "; list any file of results under outputs");
    return;
  }
  for (const fs::path& path : files)
    tune::write_file_atomically(kept_copy(context, path), contents_of(runner, path));
  for (const std::string& name : names)
    context.problem.gate_step(name + " matches the default configuration's");
  context.state.undeclared_outputs = files;
  context.state.save(context.workspace);
}

void require_same_undeclared_outputs(Runner& runner) {
  const WorkerContext& context = runner.context();
  if (context.state.undeclared_outputs.empty()) return;
  const Recipe& recipe = runner.recipe();
  const Paths written = runner.written();
  for (const fs::path& path : context.state.undeclared_outputs) {
    const std::string name = context.name_of(path);
    const bool is_written = written.contains(path) && exists(path);
    const std::string difference =
        is_written ? first_difference(name, contents_of(runner, path), read_output(kept_copy(context, path)),
                                      recipe.tolerance, recipe.secrets)
                   : name + " was not written";
    if (difference.empty()) continue;
    common::reject(
        "the program prints no number, and its configurations differ in a file: {}. If that file holds "
        "results, list it under outputs. If not, write outputs = []",
        difference);
  }
}

}  // namespace command
