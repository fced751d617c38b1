// Where NVIDIA's pip packages keep the CUDA Toolkit's libraries and headers.
//
// Those of CUDA 12 have a folder each, such as nvidia/cublas/lib. From CUDA 13 on they share nvidia/cu13/lib.
// They are looked for in the folders of TUNE_PYTHON_PATH, which the Python package sets to the interpreter's
// sys.path, and then in the site-packages that holds Truetune's wheel.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace tune {

// The folders named "nvidia" that are there.
std::vector<std::filesystem::path> nvidia_package_roots();

// Such as "cublas/lib", under one of those. `package` is the folder that CUDA 12 has for the library.
std::filesystem::path package_library_folder(std::string_view package, int cuda_major);

// `nvrtc` is the file of that library.
bool is_nvrtc_of_package(const std::filesystem::path& nvrtc);

// For one that is: the packages' headers of the same major version of CUDA.
std::vector<std::filesystem::path> package_include_folders(const std::filesystem::path& nvrtc);

}  // namespace tune
