// Starts a command under a supervisor, and words how it failed.
#include "plugins/command/program.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <optional>

#include "base/error.hpp"
#include "base/private_files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "plugins/command/supervisor/protocol.hpp"
#include "plugins/command/test_output.hpp"
#include "plugins/common/telling_line.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;
using tune::Descriptor;

constexpr std::size_t searched_bytes = 1 << 20;
constexpr std::size_t searched_test_bytes = 16 << 20;
constexpr std::size_t max_logged_bytes = 256 << 20;

Descriptor open_stream(const fs::path& path, int flags) {
  if ((flags & O_CREAT) != 0) unlink(path.c_str());
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw tune::InputError("cannot open {}: {}", path.string(), tune::system_error_text());
  return file;
}

// False if the watch wants the program ended.
bool watch_until_readable(const Descriptor& reports, const std::function<double()>& watch) {
  while (watch) {
    const double pause_s = watch();
    if (pause_s < 0) return false;
    pollfd readable{.fd = reports.get(), .events = POLLIN};
    if (std::isinf(pause_s) || poll(&readable, 1, static_cast<int>(std::ceil(1000 * pause_s))) > 0) break;
  }
  return true;
}

struct Supervised {
  std::optional<Report> report;  // Null if the supervisor was killed, or the program stopped.
  bool was_stopped = false;
};

Supervised supervise(const Invocation& invocation) {
  constexpr int appending = O_WRONLY | O_CREAT | O_APPEND;
  const Descriptor in = open_stream(invocation.in, O_RDONLY);
  const Descriptor out = open_stream(invocation.out, appending);
  const Descriptor err = invocation.err.empty() ? Descriptor() : open_stream(invocation.err, appending);
  const Descriptor variables(memfd_create("variables", MFD_CLOEXEC));
  tune::write_all(variables.get(), "PWD=" + invocation.folder.string() + '\0');
  for (const std::string& variable : invocation.variables) tune::write_all(variables.get(), variable + '\0');
  tune::Pipe lifeline;
  tune::Pipe reports;

  Words words{supervisor_path(), "run", invocation.folder};
  words.insert(words.end(), invocation.words.begin(), invocation.words.end());
  tune::Process supervisor(words, {{STDIN_FILENO, in.get()},
                                   {STDOUT_FILENO, out.get()},
                                   {STDERR_FILENO, err ? err.get() : out.get()},
                                   {lifeline_descriptor, lifeline.read_end.get()},
                                   {held_descriptor, invocation.guard_lifeline},
                                   {report_descriptor, reports.write_end.get()},
                                   {variables_descriptor, variables.get()}});
  reports.write_end = {};
  Supervised supervised{.was_stopped = !watch_until_readable(reports.read_end, invocation.watch)};
  // The supervisor then ends all that the program has started, and only then exits.
  if (supervised.was_stopped) lifeline.write_end = {};
  Report report;
  if (TEMP_FAILURE_RETRY(read(reports.read_end.get(), &report, sizeof report)) == sizeof report)
    supervised.report = report;
  return supervised;
}

std::string how_it_ended(const std::string& name, int status) {
  if (!WIFSIGNALED(status)) return fmt::format("{} exited with status {}", name, WEXITSTATUS(status));
  return fmt::format("{} was killed by signal {} ({})", name, WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

fs::path supervisor_path() {
  return tune::program_folder() / "tune-supervisor";
}

std::string last_bytes(const fs::path& path, std::size_t most) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(path, missing);
  if (missing) return "";
  const std::size_t count = std::min<std::uintmax_t>(size, most);
  return tune::read_file_part(path, size - count, count);
}

std::string logged(const std::vector<fs::path>& files) {
  std::string text;
  for (const fs::path& file : files) text += last_bytes(file, max_logged_bytes);
  if (text.empty()) return "";
  try {
    return fmt::format(" (all that it printed is in {})", tune::write_private_log(text).string());
  } catch (const tune::InputError& error) {
    return fmt::format(" (what it printed is not kept: {})", error.what());
  }
}

bool succeeds(const Invocation& invocation) {
  if (invocation.words.empty()) return false;
  const std::optional<Report> report = supervise(invocation).report;
  return report && report->start_error == 0 && report->status == 0;
}

Outcome run_program(const Invocation& invocation, const tune::Secrets& secrets) {
  if (invocation.words.empty()) return {.failure = "the command is empty"};
  const std::string& program = invocation.words.front();
  const auto [report, was_stopped] = supervise(invocation);
  if (was_stopped) return {.failure = "the program was stopped", .was_stopped = true};
  if (!report) return {.failure = "the supervisor of the command was killed"};
  if (report->start_error != 0)
    return {.failure = secrets.mask(
                           fmt::format("cannot start {}: {}", program, std::strerror(report->start_error))) +
                       invocation.advice};
  Outcome outcome{.time_ms = report->time_ms, .peak_bytes = report->peak_bytes};
  if (report->status == 0) return outcome;

  outcome.failure = how_it_ended(fs::path(program).filename(), report->status);
  const fs::path& complaints = invocation.err.empty() ? invocation.out : invocation.err;
  std::string line = secrets.mask(failed_tests_text(last_bytes(invocation.out, searched_test_bytes)));
  if (line.empty()) line = common::telling_line(secrets.mask(last_bytes(complaints, searched_bytes)));
  if (!line.empty()) outcome.failure += ": " + line;
  outcome.failure += invocation.advice + logged({invocation.out, invocation.err});
  return outcome;
}

}  // namespace command
