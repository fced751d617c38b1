// Runs one command, without a shell.
#include "plugins/command/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>

#include "plugins/common/files.hpp"

namespace command {
namespace {

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words environment_with(Words variables) {
  const auto given = std::ssize(variables);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::none_of(variables.begin(), variables.begin() + given,
                     [&](const std::string& ours) { return ours.starts_with(name); }))
      variables.emplace_back(*entry);
  }
  return variables;
}

// Of its last megabyte.
std::string telling_line_of(const std::filesystem::path& path) {
  constexpr std::streamoff most = 1 << 20;
  std::ifstream file(path, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - most));
  return common::telling_line(std::string(std::istreambuf_iterator<char>(file), {}));
}

}  // namespace

Outcome run_program(const Words& words, const Words& variables, const Streams& streams) {
  if (words.empty()) return {"the command is empty"};
  constexpr int writing = O_WRONLY | O_CREAT | O_APPEND;
  const std::filesystem::path& err = streams.err.empty() ? streams.out : streams.err;
  for (const auto& path : {streams.out, err}) unlink(path.c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams.in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams.out.c_str(), writing, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), writing, 0600);
  const Words environment = environment_with(variables);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> entries = pointers_to(environment);

  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int refusal = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), entries.data());
  int status = 0;
  rusage usage{};
  while (refusal == 0 && wait4(child, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  posix_spawn_file_actions_destroy(&actions);

  if (refusal != 0) return {fmt::format("cannot start {}: {}", words[0], std::strerror(refusal))};
  Outcome outcome{"", took.count(), static_cast<std::uint64_t>(usage.ru_maxrss) << 10};
  if (status == 0) return outcome;
  const std::string name = std::filesystem::path(words[0]).filename();
  outcome.failure = WIFSIGNALED(status) ? fmt::format("{} was killed by signal {} ({})", name,
                                                      WTERMSIG(status), strsignal(WTERMSIG(status)))
                                        : fmt::format("{} exited with status {}", name, WEXITSTATUS(status));
  if (const std::string line = telling_line_of(err); !line.empty()) outcome.failure += ": " + line;
  return outcome;
}

}  // namespace command
