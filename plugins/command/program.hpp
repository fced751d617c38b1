// Runs one command, without a shell. It stays in the worker's process group, and so ends with the worker.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace command {

using Words = std::vector<std::string>;

struct Streams {
  std::filesystem::path in = "/dev/null";
  std::filesystem::path out;
  std::filesystem::path err;  // Empty to join `out`.
};

struct Outcome {
  std::string failure;  // Empty if it exited with 0; else how it ended, and its telling line.
  double time_ms = 0;
  std::uint64_t peak_bytes = 0;  // Resident, of its largest process.
};

// `variables` are NAME=VALUE, and override the worker's.
Outcome run_program(const Words& words, const Words& variables, const Streams& streams);

}  // namespace command
