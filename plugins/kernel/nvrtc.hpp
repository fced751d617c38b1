// NVIDIA's run-time compiler, opened when it is first needed. It touches no device.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kernel {

struct Compilation {
  std::string file_name;  // For messages.
  std::string text;
  std::vector<std::string> options;
  std::vector<std::string> names;  // Expressions for kernels and variables.
};

struct Compiled {
  std::string error;  // The compiler's line; empty if it went well.
  std::string cubin;
  std::vector<std::string> linker_names;  // For Compilation::names.
};

// These throw BadInput if there is no NVRTC.
Compiled run_nvrtc(const Compilation& compilation);
std::string nvrtc_version();
// Its version and its file.
std::string nvrtc_identity();
// Those of the toolkit that it belongs to.
std::vector<std::string> toolkit_include_folders();

}  // namespace kernel
