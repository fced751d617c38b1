// Starts and ends child processes.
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
    posix_spawn_file_actions_adddup2(&actions, copies.emplace_back(fcntl(ours, F_DUPFD_CLOEXEC, 16)).get(),
                                     theirs);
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
  for (const Stopwatch watch; !status_; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
    int status = 0;
    const pid_t ended = waitpid(pid_, &status, WNOHANG);
    if (ended != 0) return status_ = status;
    if (watch.seconds() >= seconds) break;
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
  return fmt::format(
      "was killed by {} ({})", signal_name(number),
      number == SIGKILL ? "most often the kernel's answer to a host out of memory" : strsignal(number));
}

Captured capture(const std::vector<std::string>& command, double seconds) {
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor err(memfd_create("err", MFD_CLOEXEC));
  const auto text_of = [](const Descriptor& file) {
    std::string text(static_cast<std::size_t>(std::clamp<off_t>(lseek(file.get(), 0, SEEK_END), 0, 1 << 24)),
                     '\0');
    return pread(file.get(), text.data(), text.size(), 0) == std::ssize(text) ? text : "";
  };
  try {
    const auto status =
        Process(command, {{STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}}).wait(seconds);
    return {status == 0, text_of(out),
            status ? text_of(err) : fmt::format("{} gave no answer in {} s", command.front(), seconds)};
  } catch (const InputError& error) {
    return {false, "", error.what()};
  }
}

std::optional<std::string> output_of(const std::vector<std::string>& command) {
  const Captured captured = capture(command, 2);
  return captured.succeeded ? std::optional(captured.out) : std::nullopt;
}

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace tune
