// Keeps the files that the default's launch writes, and compares them with later launches'.
#include "plugins/command/undeclared_outputs.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "base/text.hpp"
#include "plugins/command/changed_settings.hpp"
#include "plugins/command/outputs.hpp"
#include "plugins/command/parallel_builds.hpp"
#include "plugins/command/sources.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// A longer file is no record of settings.
constexpr std::size_t max_settings_bytes = 4096;

// A log, a profile, or what a launch makes if it compiles its program.
bool is_by_product(const fs::path& path) {
  static constexpr std::array extensions{".log", ".o", ".a",   ".so",    ".d",    ".i",
                                         ".ii",  ".s", ".ptx", ".cubin", ".gcda", ".profraw"};
  std::error_code gone;
  const bool is_program = (fs::status(path, gone).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return is_program || is_code(path) || std::ranges::count(extensions, path.extension().string()) > 0;
}

// Of the last launch.
Paths possible_results(const Runner& runner) {
  Paths files = runner.written();
  std::erase_if(files, [](const fs::path& path) {
    std::error_code gone;
    const std::uintmax_t size = fs::file_size(path, gone);
    return size == 0 || size > max_output_bytes || is_by_product(path);
  });
  return files;
}

std::string contents_of(Runner& runner, const fs::path& path) {
  return with_trial_folder(read_output(path), runner.context());
}

fs::path kept_copy(const WorkerContext& context, const fs::path& path) {
  return context.workspace / ("expected-" + tune::hash_bytes(path.string()));
}

// The lines of the last launch's standard output that have its time or a metric.
std::set<std::string> printed_readings(Runner& runner) {
  const Words printed = tune::split(contents_of(runner, runner.stdout_path()), '\n');
  std::set<std::string> readings(printed.begin(), printed.end());
  for (const std::string& line : tune::split(runner.results()[0], '\n')) readings.erase(line);
  return readings;
}

// The lines that differ between two launches' versions of a file, or that repeat a printed reading. Null if
// too little is steady to compare.
std::optional<LineNumbers> unsteady_lines(const std::string& first, const std::string& second,
                                          const std::set<std::string>& readings) {
  if (is_binary(first)) return first == second ? std::optional(LineNumbers()) : std::nullopt;
  const Words first_lines = tune::split(first, '\n');
  const Words second_lines = tune::split(second, '\n');
  if (first_lines.size() != second_lines.size()) return std::nullopt;
  LineNumbers unsteady;
  std::size_t varying = 0;
  std::size_t steady = 0;
  for (std::size_t line = 0; line < first_lines.size(); ++line) {
    if (readings.contains(second_lines[line])) {
      unsteady.insert(line);
    } else if (first_lines[line] != second_lines[line]) {
      unsteady.insert(line);
      ++varying;
    } else if (!first_lines[line].empty()) {
      ++steady;
    }
  }
  return varying == 0 || varying < steady ? std::optional(unsteady) : std::nullopt;
}

// Returns the files that it read, also in {dir} if `watches_trial_folder`.
Paths launch_in_next_second(Runner& runner, bool watches_trial_folder) {
  // A line with the time of day must show as one that varies.
  const auto next_second = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now());
  std::this_thread::sleep_until(next_second + coarse_clock_lag);
  FileWatch watch(watches_trial_folder ? Paths{runner.context().trial_folder.path()} : Paths(), {});
  Paths read = watch.observe([&] { runner.launch(); }).read;
  read.insert(runner.activity().read.begin(), runner.activity().read.end());
  return read;
}

struct SortedFiles {
  std::map<fs::path, LineNumbers> compared;
  Words read_back;  // Probably steps on the way to a result.
  Words varying;
};

// Sorts the files that the last launch wrote by what one more launch does with them.
SortedFiles sort_files(Runner& runner, bool has_other_evidence) {
  const WorkerContext& context = runner.context();
  const Paths written = possible_results(runner);
  if (written.empty()) return {};
  for (const fs::path& path : written)
    tune::write_file_atomically(kept_copy(context, path), contents_of(runner, path));

  const Paths read = launch_in_next_second(runner, has_other_evidence);
  const Paths written_again = possible_results(runner);
  const std::set<std::string> readings = printed_readings(runner);
  SortedFiles files;
  for (const fs::path& path : written) {
    if (read.contains(path)) {
      files.read_back.push_back(context.name_of(path));
      continue;
    }
    const std::string first = read_output(kept_copy(context, path));
    const std::string second = written_again.contains(path) ? contents_of(runner, path) : "";
    const bool is_log = second.size() > first.size() && second.starts_with(first);
    if (is_log) continue;
    if (const std::optional<LineNumbers> unsteady = unsteady_lines(first, second, readings)) {
      files.compared[path] = *unsteady;
    } else {
      files.varying.push_back(context.name_of(path));
    }
  }
  return files;
}

std::map<std::string, std::string> parameter_values(const Runner& runner) {
  std::map<std::string, std::string> values;
  for (const auto& parameter : runner.recipe().description.parameters.items())
    values[parameter.key()] = common::plain_text(runner.values().at(parameter.key()));
  return values;
}

// What the last launch has to set against the default's.
struct LastLaunch {
  Paths written;
  std::vector<ChangedSetting> changes;
};

std::vector<ChangedSetting> changes_from_default(Runner& runner) {
  std::vector<ChangedSetting> changes;
  for (const auto& [name, value] : parameter_values(runner)) {
    const std::string& by_default = runner.context().state.default_values.at(name);
    if (value != by_default) changes.push_back({.by_default = by_default, .now = value});
  }
  return changes;
}

// The file that the last launch wrote in place of the default's, such as out-32.txt for out-16.txt. Empty if
// there is none.
fs::path counterpart_of(const WorkerContext& context, const LastLaunch& launch, const fs::path& path) {
  std::map<int, fs::path> by_changes;
  for (const fs::path& other : launch.written) {
    const std::optional<int> count =
        count_changed_settings(context.name_of(other), context.name_of(path), launch.changes);
    if (count && exists(other)) by_changes.emplace(*count, other);
  }
  return by_changes.empty() ? fs::path() : by_changes.begin()->second;
}

// Empty if the last launch wrote the same as the default, or a record of its settings.
std::string difference_in(Runner& runner, const LastLaunch& launch, const fs::path& path,
                          const LineNumbers& ignored) {
  const WorkerContext& context = runner.context();
  const std::string name = context.name_of(path);
  const fs::path written = counterpart_of(context, launch, path);
  if (written.empty()) return name + " was not written";
  const std::string got = without_lines(contents_of(runner, written), ignored);
  const std::string expected = without_lines(read_output(kept_copy(context, path)), ignored);
  if (context.state.has_other_evidence && expected.size() <= max_settings_bytes &&
      count_changed_settings(got, expected, launch.changes).value_or(0) > 0) {
    context.problem.note(name +
                         " differs only in the values of parameters, so it is not taken for a result; if it "
                         "is one, list it under outputs");
    return "";
  }
  const Recipe& recipe = runner.recipe();
  return first_difference(context.name_of(written), got, expected, recipe.tolerance, recipe.secrets);
}

void note_unchecked(const WorkerContext& context, std::string_view kind, const Words& names) {
  if (names.empty()) return;
  context.problem.note(
      fmt::format("files that {} are not compared: {}; list any file of results under outputs", kind,
                  tune::join(names, ", ")));
}

}  // namespace

void find_undeclared_outputs(Runner& runner, std::string_view printed) {
  if (runner.recipe().description.keys.contains("outputs")) return;
  WorkerContext& context = runner.context();
  const bool has_other_evidence =
      printed.find_first_of("0123456789") != std::string_view::npos || !runner.recipe().test.empty();
  const SortedFiles files = sort_files(runner, has_other_evidence);
  if (!has_other_evidence && files.compared.empty() && !files.varying.empty())
    common::reject(
        "the program prints no number, and {} differs between launches of the default, so "
        "no result could be checked. If that file holds results, give a check command. If not, write outputs "
        "= []",
        files.varying.front());
  note_unchecked(context, "the program reads back", files.read_back);
  note_unchecked(context, "differ between launches of the default", files.varying);
  if (files.compared.empty()) return;
  for (const auto& [path, ignored] : files.compared) {
    context.problem.gate_step(fmt::format("{} matches the default configuration's{}{}", context.name_of(path),
                                          ignored.empty() ? "" : " in the lines that do not vary",
                                          has_other_evidence ? ", apart from parameter values" : ""));
  }
  context.state.undeclared_outputs = files.compared;
  context.state.has_other_evidence = has_other_evidence;
  context.state.default_values = parameter_values(runner);
  context.state.save(context.workspace);
}

void require_same_undeclared_outputs(Runner& runner) {
  const auto& kept = runner.context().state.undeclared_outputs;
  if (kept.empty()) return;
  const LastLaunch launch{.written = runner.written(), .changes = changes_from_default(runner)};
  for (const auto& [path, ignored] : kept) {
    const std::string difference = difference_in(runner, launch, path, ignored);
    if (difference.empty()) continue;
    common::reject(
        "the program prints the same in two configurations, but they differ in a file: {}. If that file "
        "holds results, list it under outputs. If not, write outputs = []",
        difference);
  }
}

}  // namespace command
