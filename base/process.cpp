// Starts and ends child processes.
//
// Boost.Process 1.74 does not serve here. It forks, which is slow in a large parent, and it opens a pipe
// without O_CLOEXEC, which a child of another thread can inherit.
#include "base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.hpp"
#include "base/stopwatch.hpp"

namespace tune {
namespace {

std::string signal_name(int number) {
  static const std::map<int, const char*> names{
      {SIGSEGV, "SIGSEGV"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},
      {SIGFPE, "SIGFPE"},   {SIGILL, "SIGILL"},   {SIGKILL, "SIGKILL"},
      {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}, {SIGPIPE, "SIGPIPE"}};
  return names.contains(number) ? names.at(number) : fmt::format("signal {}", number);
}

// What a child wrote to a file in memory, up to 16 MiB.
std::string captured_text(const Descriptor& file) {
  const off_t size = std::clamp<off_t>(lseek(file.get(), 0, SEEK_END), 0, 1 << 24);
  std::string text(static_cast<std::size_t>(size), '\0');
  if (pread(file.get(), text.data(), text.size(), 0) != size) return "";
  return text;
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const std::map<int, int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
  }
  // Moved out of the way first: one of ours may have the number that another is to get.
  std::vector<Descriptor> copies;
  for (const auto& [theirs, ours] : descriptors) {
    const Descriptor& copy = copies.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, 16));
    posix_spawn_file_actions_adddup2(&actions, copy.get(), theirs);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  errno = posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  const std::string error = errno != 0 ? system_error_text() : "";
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (!error.empty()) throw InputError("cannot start {}: {}", command.front(), error);
}

std::optional<int> Process::wait(double seconds) {
  const Stopwatch watch;
  while (!status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = status;
      break;
    }
    if (watch.seconds() >= seconds) break;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return status_;
}

void Process::kill() {
  if (std::exchange(killed_, true)) return;
  ::kill(-pid_, SIGKILL);
  // The driver may take a moment to tear a context down, and the next worker needs its memory.
  wait(1.5);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InputError("cannot open a pipe: {}", system_error_text());
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

std::string describe_exit(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  const char* cause = strsignal(number);
  if (number == SIGKILL) cause = "most often the kernel's answer to a host out of memory";
  return fmt::format("was killed by {} ({})", signal_name(number), cause);
}

Captured capture(const std::vector<std::string>& command, double seconds) {
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor err(memfd_create("err", MFD_CLOEXEC));
  std::optional<int> status;
  try {
    status = Process(command, {{STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}}).wait(seconds);
  } catch (const InputError& error) {
    return {.err = error.what()};
  }
  Captured captured{.succeeded = status == 0, .out = captured_text(out), .err = captured_text(err)};
  if (!status) captured.err = fmt::format("{} gave no answer in {} s", command.front(), seconds);
  return captured;
}

std::optional<std::string> output_of(const std::vector<std::string>& command) {
  const Captured captured = capture(command, 2);
  return captured.succeeded ? std::optional(captured.out) : std::nullopt;
}

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace tune
