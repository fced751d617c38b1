// `tune baseline accept`: makes runs the baseline of their problems and machines.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/store/identity.hpp"
#include "results/store/redaction.hpp"
#include "results/store/run_file.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/run_arguments.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

// Readers of folders pass over hidden ones.
void keep_copy(const fs::path& path, const fs::path& folder) {
  const std::string text = read_file(path, max_run_bytes);
  write_file_atomically(
      folder / ".replaced" / (hash_bytes(text).substr(0, 8) + "-" + path.filename().string()), text);
}

void accept(const Run& run, const std::string& text, const fs::path& folder, const History& standing) {
  const fs::path path = folder / (series_file_stem(run.header) + ".jsonl");
  std::vector<fs::path> replaced;
  std::string was;
  for (const Entry& old : standing.entries) {
    if (old.run.header.machine != run.header.machine || !same_case(old.run.header, run.header)) continue;
    if (old.run.leader() != nullptr)
      was = ", in place of " + format_ms(old.run.leader()->time_ms.value_or(0));
    if (old.path != path) replaced.push_back(old.path);
  }
  std::error_code error;
  if (exists(path, error) && read_file(path, max_run_bytes) != text) keep_copy(path, folder);
  write_file_atomically(path, text);
  for (const fs::path& old : replaced) {
    keep_copy(old, folder);
    if (!fs::remove(old, error)) throw InputError("cannot remove {}: {}", old.string(), error.message());
  }
  print_result(printable(fmt::format("{} on {}: {}{}: {}", case_label(run.header), run.header.machine,
                                     format_ms(run.leader()->time_ms.value_or(0)), was, path.string())) +
               '\n');
}

}  // namespace

int baseline_command(const Arguments& arguments) {
  Paths paths;
  std::string folder;
  bool compact = false;
  bool redact = false;
  CommandLine line("tune baseline accept",
                   "Makes the newest run of each problem and machine its baseline. What it replaces moves to "
                   "DIR/.replaced.");
  line.add_paths("RUN", "Run files or folders", paths);
  line.add_text("--to", "DIR", "The baseline's folder", folder);
  line.add_switch("--compact", "Six digits to a figure, and no metrics of screened trials", compact);
  line.add_switch("--redact", "Leave out hosts, users and folders", redact);
  const bool accepting = !arguments.empty() && arguments.front() == "accept";
  line.parse({arguments.begin() + (accepting ? 1 : 0), arguments.end()});
  if (!accepting || folder.empty()) throw InputError("write: tune baseline accept RUN... --to DIR");

  const History history = read_some(paths);
  std::error_code unreadable;
  const History standing = fs::is_directory(folder, unreadable) ? read_complete({folder}, true) : History();
  Redaction redaction;
  for (const Entry& entry : history.entries) redaction.learn(entry.run.header);
  // All are read first: accepting one may move another.
  std::vector<std::pair<Run, std::string>> accepted;
  int status = exit_done;
  for (const Entry* entry : newest_runs(history.all())) {
    if (entry->run.leader() == nullptr) {
      remark(fmt::format("not accepted: {} has no winner", entry->path.string()));
      status = exit_bad_answer;
      continue;
    }
    const Run run = redact ? redaction.apply(read_whole(*entry)) : read_whole(*entry);
    accepted.emplace_back(abridged(run),
                          compact || redact ? run_text(run, compact) : read_file(entry->path, max_run_bytes));
  }
  for (const auto& [run, text] : accepted) accept(run, text, folder, standing);
  return status;
}

}  // namespace tune
