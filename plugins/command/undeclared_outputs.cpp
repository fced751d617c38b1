// Finds the files that each launch of the default writes alike, and compares them with later launches'.
#include "plugins/command/undeclared_outputs.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <thread>

#include "base/text.hpp"
#include "plugins/command/outputs.hpp"
#include "plugins/command/parallel_builds.hpp"
#include "plugins/command/sources.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// A longer file is no record of settings, even if it is all noughts and ones like a parameter.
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
Paths possible_results(Runner& runner) {
  Paths files = runner.written();
  std::erase_if(files, [&](const fs::path& path) {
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

struct RepeatedFiles {
  Paths written;
  Paths read_back;  // Probably steps on the way to a result.
};

// Those that the last launch and one more write alike.
RepeatedFiles repeated_results(Runner& runner, bool prints_number) {
  std::map<fs::path, std::string> hashes;
  for (const fs::path& path : possible_results(runner)) hashes[path] = tune::hash_file(path);
  if (hashes.empty()) return {};
  // A file with the time of day in it must not be among those that are compared.
  const auto next_second = std::chrono::ceil<std::chrono::seconds>(std::chrono::system_clock::now());
  std::this_thread::sleep_until(next_second + coarse_clock_lag);

  FileWatch trial_watch({runner.context().trial_folder.path()}, {});
  const FileActivity in_trial_folder = trial_watch.observe([&] { runner.launch(); });
  RepeatedFiles files;
  for (const fs::path& path : possible_results(runner)) {
    if (!hashes.contains(path) || hashes.at(path) != tune::hash_file(path)) continue;
    const bool is_read_back =
        runner.activity().read.contains(path) || (prints_number && in_trial_folder.read.contains(path));
    (is_read_back ? files.read_back : files.written).insert(path);
  }
  return files;
}

// The runs of letters and digits.
Words words_in(std::string text) {
  std::ranges::replace_if(text, [](unsigned char one) { return std::isalnum(one) == 0; }, ' ');
  return tune::split_list(text, " ");
}

std::map<std::string, std::string> parameter_values(const Runner& runner) {
  std::map<std::string, std::string> values;
  for (const auto& parameter : runner.recipe().description.parameters.items())
    values[parameter.key()] = common::plain_text(runner.values().at(parameter.key()));
  return values;
}

// Whether two short texts differ, but only in the values that the last launch and the default gave to
// parameters.
bool differ_in_settings(Runner& runner, const std::string& one, const std::string& other) {
  if (std::max(one.size(), other.size()) > max_settings_bytes) return false;
  std::set<std::string> settings;
  for (const auto& [name, value] : parameter_values(runner)) {
    const std::string& by_default = runner.context().state.default_values.at(name);
    if (value == by_default) continue;
    for (const std::string& word : words_in(fmt::format("{} {}", value, by_default))) settings.insert(word);
  }
  const auto other_words = [&](const std::string& text) {
    Words words = words_in(text);
    std::erase_if(words, [&](const std::string& word) { return settings.contains(word); });
    return words;
  };
  return words_in(one) != words_in(other) && other_words(one) == other_words(other);
}

// The file that the last launch wrote in place of the default's, such as out-32.txt for out-16.txt. Empty if
// there is none.
fs::path counterpart_of(Runner& runner, const fs::path& path) {
  const WorkerContext& context = runner.context();
  const Paths written = runner.written();
  if (written.contains(path) && exists(path)) return path;
  for (const fs::path& other : written) {
    if (!exists(other) || context.state.undeclared_outputs.contains(other)) continue;
    if (differ_in_settings(runner, context.name_of(other), context.name_of(path))) return other;
  }
  return {};
}

// Empty if the last launch wrote the same as the default, or a record of its settings.
std::string difference_in(Runner& runner, const fs::path& path) {
  const WorkerContext& context = runner.context();
  const std::string name = context.name_of(path);
  const fs::path written = counterpart_of(runner, path);
  if (written.empty()) return name + " was not written";
  const std::string got = contents_of(runner, written);
  const std::string expected = read_output(kept_copy(context, path));
  if (context.state.prints_number && differ_in_settings(runner, got, expected)) {
    context.problem.note(name +
                         " differs only in the values of parameters, so it is not taken for a result; if it "
                         "is one, list it under outputs");
    return "";
  }
  const Recipe& recipe = runner.recipe();
  return first_difference(context.name_of(written), got, expected, recipe.tolerance, recipe.secrets);
}

}  // namespace

void find_undeclared_outputs(Runner& runner, std::string_view printed) {
  WorkerContext& context = runner.context();
  const bool prints_number = printed.find_first_of("0123456789") != std::string_view::npos;
  const RepeatedFiles files = repeated_results(runner, prints_number);
  Words unchecked;
  for (const fs::path& path : files.read_back) unchecked.push_back(context.name_of(path));
  if (!unchecked.empty())
    context.problem.note("files that the program reads back are not compared: " +
                         tune::join(unchecked, ", ") + "; list any file of results under outputs");
  if (files.written.empty()) return;
  for (const fs::path& path : files.written) {
    tune::write_file_atomically(kept_copy(context, path), contents_of(runner, path));
    context.problem.gate_step(context.name_of(path) + " matches the default configuration's" +
                              (prints_number ? ", apart from parameter values" : ""));
  }
  context.state.undeclared_outputs = files.written;
  context.state.prints_number = prints_number;
  context.state.default_values = parameter_values(runner);
  context.state.save(context.workspace);
}

void require_same_undeclared_outputs(Runner& runner) {
  for (const fs::path& path : runner.context().state.undeclared_outputs) {
    const std::string difference = difference_in(runner, path);
    if (difference.empty()) continue;
    common::reject(
        "the program prints the same in two configurations, but they differ in a file: {}. If that file "
        "holds results, list it under outputs. If not, write outputs = []",
        difference);
  }
}

}  // namespace command
