// Finds and opens the CUDA Toolkit's libraries.
#include "plugins/common/toolkit.hpp"

#include <dlfcn.h>

#include "plugins/common/input.hpp"

namespace common {

std::optional<std::filesystem::path> find_toolkit_library(const std::string& file_name) {
  std::vector<std::filesystem::path> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* root = std::getenv(variable))
      folders.insert(folders.end(), {std::string(root) + "/lib64", std::string(root) + "/lib"});
  }
  if (const char* list = std::getenv("LD_LIBRARY_PATH")) {
    for (const std::string& folder : split_list(list, ":")) folders.emplace_back(folder);
  }
  if (Dl_info runtime{}; dladdr(dlsym(RTLD_DEFAULT, "cudaGetLastError"), &runtime) != 0)
    folders.push_back(std::filesystem::path(runtime.dli_fname).parent_path());
  folders.insert(folders.end(), {"/usr/local/cuda/lib64", "/usr/lib/x86_64-linux-gnu",
                                 "/usr/lib/aarch64-linux-gnu", "/usr/lib64"});
  for (const std::filesystem::path& folder : folders) {
    if (std::error_code unreadable; exists(folder / file_name, unreadable)) return folder / file_name;
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> library_for_variants(const tune::Stage& stage,
                                                          const std::string& file_name) {
  auto path = find_toolkit_library(file_name);
  if (!path && stage.compute_capability() > 0)
    stage.note(fmt::format("the variants that need {} are left out: load that CUDA module, or set CUDA_HOME",
                           file_name));
  return path;
}

OpenedLibrary::OpenedLibrary(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw tune::Invalid(dlerror());
}

void* OpenedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw tune::Invalid(fmt::format("the CUDA Toolkit's library has no {}", name));
  return address;
}

}  // namespace common
