// Runs the real `tune` in a scratch folder, as a user would.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "base/process.hpp"
#include "base/scratch_folder.hpp"
#include "results/records/records.hpp"

namespace tune::test {

using Words = std::vector<std::string>;

struct Result {
  int status = -1;
  std::string out;
  std::string err;
};

// What --json prints for one run.
struct Report {
  std::string plugin;
  Values problem;
  std::string machine;
  std::string run_file;
  std::optional<Trial> best;
  std::optional<Trial> default_trial;
  std::optional<Trial> best_so_far;
  std::vector<Trial> ties;
  std::vector<Trial> trials;
  std::vector<Trial> front;
  bool complete = false;
  bool exhausted = false;
  bool sanitized = false;
  std::vector<std::string> notes;
  TUNE_FIELDS(plugin, problem, machine, run_file, best, best_so_far, ties, trials, front, complete, exhausted,
              sanitized, notes)

  // The one trial whose parameter `name` is `value`.
  [[nodiscard]] const Trial& trial(const std::string& name, const Value& value) const;
};

// One for each line.
std::vector<Report> parse_reports(const std::string& out);

class Sandbox {
 public:
  Sandbox();

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return root_ / name; }
  void write(const std::string& name, std::string_view contents) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  // `shell` is run before tune, in the same process: for ulimit and export.
  [[nodiscard]] std::unique_ptr<Process> start(const Words& arguments, const std::string& shell = ":") const;
  [[nodiscard]] Result finish(Process& process) const;
  // NOLINTBEGIN(modernize-use-nodiscard): some tests want only the files.
  Result tune(const Words& arguments, const std::string& shell = ":") const;
  // Adds --json, and requires the exit status.
  Report report(Words arguments, int status = 0) const;
  // Runs a shell script in the folder, and requires it to succeed; returns its output.
  std::string shell(const std::string& script) const;
  // Requires exit status 2 and no output; returns the message.
  std::string refusal(const Words& arguments) const;
  // NOLINTEND(modernize-use-nodiscard)

 private:
  ScratchFolder scratch_;
  std::filesystem::path root_;
};

Words operator+(Words a, const Words& b);

// "a=1 b=2" as --set flags.
Words as_settings(const std::string& text);
// Screens the whole space, without the time for finals, and requires every trial to be ok.
void require_all_pass(const Words& arguments);
// Requires the first configuration of the space to pass, also under compute-sanitizer.
void require_sanitized(const Words& arguments);

std::string test_plugin(const std::string& name);
std::string source_file(const std::string& name);
bool has_gpu();
bool has_program(const std::string& name);
// A folder under TUNE_TEST_DATA; empty if it is not there.
std::filesystem::path test_data(const std::string& name);
// Polls for up to five minutes, which leaves room for a build with sanitizers.
bool eventually(const std::function<bool()>& holds);

// The message of the exception that `body` throws; empty if it throws none.
std::string error_of(const std::function<void()>& body);

}  // namespace tune::test
