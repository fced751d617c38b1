// tune-supervisor: runs one of the user's programs, or guards the user's files. See protocol.hpp.
//
// It is a program of its own because a child starts with its parent's resident size as its peak, and a
// worker's is large. It leads its own process group, so the signal that ends a worker does not reach it.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <optional>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/stopwatch.hpp"
#include "plugins/command/journal.hpp"
#include "plugins/command/supervisor/process_tree.hpp"
#include "plugins/command/supervisor/protocol.hpp"

namespace command {
namespace {

constexpr double least_sampling_pause_s = 0.01;
// Sampling takes at most this share of one core away from the program.
constexpr double sampling_share = 0.02;

// These arrive through the result instead.
tune::Descriptor block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGPIPE}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  return tune::Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

void adopt_variables() {
  std::ifstream file("/proc/self/fd/" + std::to_string(variables_descriptor));
  for (std::string variable; std::getline(file, variable, '\0');) {
    const std::size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
}

[[noreturn]] void become_program(const char* folder, char** words, int error_descriptor) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  if (chdir(folder) == 0) execvp(words[0], words);
  const int error = errno;
  tune::write_all(error_descriptor, {reinterpret_cast<const char*>(&error), sizeof error});
  _exit(127);
}

// False if the worker is gone, or this process was told to end, before the program did.
bool watch_program(pid_t program, const tune::Descriptor& signals, const tune::Stopwatch& clock,
                   ProcessTree& tree, Report& report) {
  for (double next_sample_s = least_sampling_pause_s;;) {
    std::array<pollfd, 2> watched{{{signals.get(), POLLIN, 0}, {lifeline_descriptor, POLLIN, 0}}};
    const int pause_ms = static_cast<int>(std::max(0.0, 1000 * (next_sample_s - clock.seconds()))) + 1;
    const int ready = poll(watched.data(), watched.size(), pause_ms);
    const double now_s = clock.seconds();
    if (watched[1].revents != 0) return false;
    if (ready == 0) {
      report.peak_bytes = std::max(report.peak_bytes, tree.sample_bytes(report.peak_bytes));
      next_sample_s = now_s + std::max(least_sampling_pause_s, (clock.seconds() - now_s) / sampling_share);
      continue;
    }
    signalfd_siginfo signal{};
    if (ready < 0 || read(signals.get(), &signal, sizeof signal) <= 0) continue;
    if (signal.ssi_signo != SIGCHLD) return false;
    rusage usage{};
    for (pid_t ended = 0; (ended = wait4(-1, &report.status, WNOHANG, &usage)) > 0;) {
      report.peak_bytes = std::max(report.peak_bytes, static_cast<std::uint64_t>(usage.ru_maxrss) << 10);
      if (ended != program) continue;
      report.time_ms = 1000 * now_s;
      return true;
    }
  }
}

int run(const char* folder, char** words) {
  for (const int number : {lifeline_descriptor, held_descriptor, report_descriptor, variables_descriptor})
    fcntl(number, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const tune::Descriptor signals = block_signals();
  adopt_variables();
  tune::Pipe errors;
  ProcessTree tree;
  Report report;

  const tune::Stopwatch clock;
  const pid_t program = fork();
  if (program == 0) become_program(folder, words, errors.write_end.get());
  if (program < 0) report.start_error = errno;
  errors.write_end = {};
  const bool has_ended = program < 0 || watch_program(program, signals, clock, tree, report);
  tree.kill_all();
  if (!has_ended) return 1;
  if (int error = 0; read(errors.read_end.get(), &error, sizeof error) > 0) report.start_error = error;
  return tune::write_all(report_descriptor, {reinterpret_cast<const char*>(&report), sizeof report}) ? 0 : 1;
}

int guard(const char* journal) {
  const tune::Descriptor ignored = block_signals();
  std::filesystem::current_path("/");
  for (char byte = 0; read(lifeline_descriptor, &byte, 1) != 0;) {
  }
  undo_journal(journal, log_changed_input);
  return 0;
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) try {
  if (argc >= 4 && std::strcmp(argv[1], "run") == 0) return command::run(argv[2], argv + 3);
  if (argc == 3 && std::strcmp(argv[1], "guard") == 0 && fcntl(command::lifeline_descriptor, F_GETFD) >= 0)
    return command::guard(argv[2]);
  std::fputs("tune-supervisor is started by tune; run tune --help\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tune-supervisor: %s\n", error.what());
  return 2;
}
