// Finds the folders of NVIDIA's pip packages.
#include "base/cuda_packages.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

constexpr int first_major_in_one_folder = 13;
// Those of CUDA 12 with headers for device code. cuda_nvcc has crt/, and no nvcc.
constexpr std::array header_packages{"cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand"};

// This code is linked into truetune/bin/*, truetune/lib/*.so and truetune/lib/truetune/*.so.
std::optional<std::filesystem::path> site_packages_of_wheel() {
  Dl_info module{};
  if (dladdr(&header_packages, &module) == 0) return std::nullopt;
  std::error_code unreadable;
  std::filesystem::path folder = std::filesystem::absolute(module.dli_fname, unreadable).lexically_normal();
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    if (folder.filename() == "truetune" && exists(folder / "__init__.py", unreadable))
      return folder.parent_path();
  }
  return std::nullopt;
}

void add_existing_folder(const std::filesystem::path& folder, std::vector<std::filesystem::path>& folders) {
  std::error_code unreadable;
  if (is_directory(folder, unreadable) && std::ranges::find(folders, folder) == folders.end())
    folders.push_back(folder);
}

// nvidia/cu13, of nvidia/cu13/lib/libnvrtc.so.13.
std::filesystem::path package_of(const std::filesystem::path& library) {
  return library.lexically_normal().parent_path().parent_path();
}

}  // namespace

std::vector<std::filesystem::path> nvidia_package_roots() {
  std::vector<std::filesystem::path> roots;
  if (const char* python_path = std::getenv("TUNE_PYTHON_PATH")) {
    for (const std::filesystem::path folder : split(python_path, ':')) {
      // A relative entry would have libraries loaded from whichever folder tune is run in.
      if (folder.is_absolute()) add_existing_folder(folder / "nvidia", roots);
    }
  }
  if (const auto folder = site_packages_of_wheel()) add_existing_folder(*folder / "nvidia", roots);
  return roots;
}

std::filesystem::path package_library_folder(std::string_view package, int cuda_major) {
  if (cuda_major >= first_major_in_one_folder) return fmt::format("cu{}/lib", cuda_major);
  return fmt::format("{}/lib", package);
}

bool is_nvrtc_of_package(const std::filesystem::path& nvrtc) {
  const std::filesystem::path package = package_of(nvrtc);
  const std::string name = package.filename();
  const bool is_shared_folder = name.starts_with("cu") && parse_number(name.substr(2)).has_value();
  return package.parent_path().filename() == "nvidia" && (is_shared_folder || name == "cuda_nvrtc");
}

std::vector<std::filesystem::path> package_include_folders(const std::filesystem::path& nvrtc) {
  const std::filesystem::path package = package_of(nvrtc);
  // A virtual environment may add headers to the packages of the Python that it was made from.
  std::vector<std::filesystem::path> roots = nvidia_package_roots();
  roots.insert(roots.begin(), package.parent_path());
  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::path& root : roots) {
    if (package.filename() == "cuda_nvrtc") {
      for (const char* name : header_packages) add_existing_folder(root / name / "include", folders);
    } else {
      add_existing_folder(root / package.filename() / "include", folders);
      add_existing_folder(root / package.filename() / "include/cccl", folders);
    }
  }
  return folders;
}

}  // namespace tune
