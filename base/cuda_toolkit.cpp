// Finds the CUDA Toolkit's libraries and programs.
#include "base/cuda_toolkit.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "base/text.hpp"

namespace tune {
namespace {

using Folders = std::vector<std::filesystem::path>;

Folders folders_in_variable(const char* variable) {
  Folders folders;
  const char* list = std::getenv(variable);
  if (list == nullptr) return folders;
  for (const std::string& folder : split(list, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

Folders toolkit_roots() {
  Folders roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') roots.emplace_back(root);
  }
  Dl_info runtime{};
  if (dladdr(dlsym(RTLD_DEFAULT, "cudaGetLastError"), &runtime) != 0)
    roots.push_back(std::filesystem::path(runtime.dli_fname).parent_path().parent_path());
  roots.emplace_back("/usr/local/cuda");
  return roots;
}

// `subfolders` are those of a toolkit that may hold the file.
std::optional<std::filesystem::path> find_toolkit_file(const std::string& name, const char* search_path,
                                                       const Folders& subfolders, const Folders& system) {
  Folders folders = folders_in_variable(search_path);
  for (const std::filesystem::path& root : toolkit_roots()) {
    for (const std::filesystem::path& subfolder : subfolders) folders.push_back(root / subfolder);
  }
  folders.insert(folders.end(), system.begin(), system.end());
  for (const std::filesystem::path& folder : folders) {
    std::error_code unreadable;
    if (is_regular_file(folder / name, unreadable)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::filesystem::path> find_toolkit_library(const std::string& file_name) {
  return find_toolkit_file(file_name, "LD_LIBRARY_PATH", {"lib64", "lib", "extras/CUPTI/lib64"},
                           {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"});
}

std::optional<std::filesystem::path> find_toolkit_program(const std::string& name) {
  return find_toolkit_file(name, "PATH", {"bin"}, {"/usr/bin"});
}

std::optional<SharedLibrary> open_toolkit_library(const std::string& file_name) {
  return SharedLibrary::try_open(find_toolkit_library(file_name).value_or(file_name));
}

std::optional<SharedLibrary> open_cuda_driver() {
  return SharedLibrary::try_open("libcuda.so.1");
}

}  // namespace tune
