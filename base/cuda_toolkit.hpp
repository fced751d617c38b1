// Finds the CUDA Toolkit's libraries and programs, and the driver, at run time.
//
// There is one search order: a library that this process has loaded, the search path (LD_LIBRARY_PATH, or
// PATH for a program), CUDA_HOME, CUDA_PATH, NVIDIA's pip packages, the toolkit of the CUDA runtime that this
// process has loaded, /usr/local/cuda, and the system's folders.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/shared_library.hpp"

namespace tune {

// Each may be of CUDA 12 or 13, whichever the build had: the functions, constants and structs that we use are
// the same in both. Compare the headers before using more of them, or accepting another version.
enum class ToolkitLibrary : std::uint8_t { nvrtc, cupti, cublas, cusolver };

// These load and start nothing, so the process can still fork. Where one place has several versions, the
// newest comes first. An NVRTC whose pip packages lack some of the headers comes last.
std::vector<std::filesystem::path> find_toolkit_libraries(ToolkitLibrary library);
// A file for the linker, such as "libcublas.so". The pip packages have no such files, and no programs for us.
std::optional<std::filesystem::path> find_library_to_link(const std::string& file_name);
std::optional<std::filesystem::path> find_toolkit_program(const std::string& name);

// The first that loads and is not newer than the driver, or else what the dynamic linker finds. It loads the
// driver. Throws InputError.
SharedLibrary open_toolkit_library(ToolkitLibrary library);

// "cuBLAS of CUDA 12 or 13 was not found", and how to get it.
std::string describe_missing(ToolkitLibrary library);

// The headers that belong to this file of NVRTC.
std::vector<std::filesystem::path> nvrtc_include_folders(const std::filesystem::path& nvrtc);
// The packages that PyTorch brings have no CCCL and no crt/.
bool lacks_packaged_headers(const std::filesystem::path& nvrtc);

// libcuda, which comes with the driver and not with the toolkit. Null without one.
std::optional<SharedLibrary> open_cuda_driver();

}  // namespace tune
