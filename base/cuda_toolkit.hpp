// Finds the CUDA Toolkit's libraries and programs, and the driver, at run time.
//
// There is one search order: the search path (LD_LIBRARY_PATH, or PATH for a program), CUDA_HOME, CUDA_PATH,
// the toolkit of the CUDA runtime that this process has loaded, /usr/local/cuda, and the system's folders.
#pragma once

#include <string>

#include "base/shared_library.hpp"

namespace tune {

// These load and start nothing. `file_name` is such as "libcublas.so.13".
std::optional<std::filesystem::path> find_toolkit_library(const std::string& file_name);
std::optional<std::filesystem::path> find_toolkit_program(const std::string& name);

// Asks the dynamic linker for one that is in none of these places. Null if it cannot be loaded.
std::optional<SharedLibrary> open_toolkit_library(const std::string& file_name);

// libcuda, which comes with the driver and not with the toolkit. Null without one.
std::optional<SharedLibrary> open_cuda_driver();

}  // namespace tune
