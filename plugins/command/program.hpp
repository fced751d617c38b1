// Runs one command, without a shell. When it returns, or the worker dies, all that the command started is
// ended.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/secrets.hpp"

namespace command {

using Words = std::vector<std::string>;

struct Invocation {
  Words words;
  Words variables;  // NAME=VALUE. They override the worker's, and the last of a name stands.
  std::filesystem::path folder;
  std::filesystem::path in = "/dev/null";
  std::filesystem::path out;
  std::filesystem::path err;  // Empty to join `out`.
  int guard_lifeline = -1;
  // Called while it runs. It returns the seconds until the next call, or a negative number to end the
  // program.
  std::function<double()> watch;
  std::string advice;  // Added to a failure.
};

struct Outcome {
  std::string
      failure;  // Empty if it exited with 0; else how it ended, its telling line, and where its log is.
  double time_ms = 0;
  std::uint64_t peak_bytes = 0;  // Resident, of all its processes together.
  bool was_stopped = false;      // By `watch`.
};

// Throws tune::InputError.
Outcome run_program(const Invocation& invocation, const tune::Secrets& secrets);

// The same, but a failure leaves no private log.
bool succeeds(const Invocation& invocation);

// Empty if there is no such file.
std::string last_bytes(const std::filesystem::path& path, std::size_t most);

// Keeps the files' contents in a private log, and returns the words that point to it; none if they are empty.
std::string logged(const std::vector<std::filesystem::path>& files);

std::filesystem::path supervisor_path();

}  // namespace command
