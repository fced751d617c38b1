// Finds the CUDA Toolkit's libraries and programs.
#include "base/cuda_toolkit.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include "base/cuda_packages.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

using Paths = std::vector<std::filesystem::path>;

constexpr int oldest_cuda_major = 12;
constexpr int newest_cuda_major = 13;

struct LibraryTraits {
  const char* title;
  const char* stem;
  const char* package;     // Its folder among the pip packages of CUDA 12.
  int version_offset = 0;  // What the number in the file's name differs by from CUDA's major version.
  // How the files begin that it opens by name later on. Left to itself, it would not look in its own folder,
  // and may take those of another toolkit.
  const char* companions = nullptr;
};

LibraryTraits traits_of(ToolkitLibrary library) {
  switch (library) {
    case ToolkitLibrary::nvrtc:
      return {
          .title = "NVRTC", .stem = "nvrtc", .package = "cuda_nvrtc", .companions = "libnvrtc-builtins.so."};
    case ToolkitLibrary::cupti:
      return {.title = "CUPTI", .stem = "cupti", .package = "cuda_cupti", .companions = "libnvperf_"};
    case ToolkitLibrary::cublas:
      return {.title = "cuBLAS", .stem = "cublas", .package = "cublas"};
    case ToolkitLibrary::cusolver:
      break;
  }
  return {.title = "cuSOLVER", .stem = "cusolver", .package = "cusolver", .version_offset = -1};
}

std::string file_name_of(const LibraryTraits& traits, int cuda_major) {
  return fmt::format("lib{}.so.{}", traits.stem, cuda_major + traits.version_offset);
}

Paths folders_in_variable(const char* variable) {
  Paths folders;
  const char* list = std::getenv(variable);
  if (list == nullptr) return folders;
  for (const std::string& folder : split(list, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

// Where one kind of file is looked for.
struct Layout {
  const char* search_path;
  Paths subfolders;  // Of a toolkit.
  Paths system;
};

Layout library_layout() {
  return {.search_path = "LD_LIBRARY_PATH",
          .subfolders = {"lib64", "lib", "extras/CUPTI/lib64"},
          .system = {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"}};
}

// `packages` are the folders of pip packages.
Paths search_folders(const Layout& layout, const Paths& packages = {}) {
  Paths folders = folders_in_variable(layout.search_path);
  const auto add_toolkit = [&](const std::filesystem::path& root) {
    for (const std::filesystem::path& subfolder : layout.subfolders) folders.push_back(root / subfolder);
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') add_toolkit(root);
  }
  folders.insert(folders.end(), packages.begin(), packages.end());
  Dl_info runtime{};
  if (dladdr(dlsym(RTLD_DEFAULT, "cudaGetLastError"), &runtime) != 0)
    add_toolkit(std::filesystem::path(runtime.dli_fname).parent_path().parent_path());
  add_toolkit("/usr/local/cuda");
  folders.insert(folders.end(), layout.system.begin(), layout.system.end());
  return folders;
}

Paths files_in(const Paths& folders, const std::vector<std::string>& names) {
  Paths files;
  for (const std::filesystem::path& folder : folders) {
    for (const std::string& name : names) {
      if (std::error_code unreadable; is_regular_file(folder / name, unreadable))
        files.push_back(folder / name);
    }
  }
  return files;
}

std::optional<std::filesystem::path> first_file_in(const Paths& folders, const std::string& name) {
  const Paths files = files_in(folders, {name});
  if (files.empty()) return std::nullopt;
  return files.front();
}

Paths loaded_files(const std::vector<std::string>& names) {
  Paths files;
  for (const std::string& name : names) {
    void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    link_map* map = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) files.emplace_back(map->l_name);
    dlclose(handle);
  }
  return files;
}

// Newest first.
std::vector<std::string> file_names_up_to(const LibraryTraits& traits, int newest_major) {
  std::vector<std::string> names;
  for (int major = newest_major; major >= oldest_cuda_major; --major)
    names.push_back(file_name_of(traits, major));
  return names;
}

Paths find_libraries_up_to(ToolkitLibrary library, int newest_major) {
  const LibraryTraits traits = traits_of(library);
  Paths packages;
  for (const std::filesystem::path& root : nvidia_package_roots()) {
    for (int major = newest_major; major >= oldest_cuda_major; --major)
      packages.push_back(root / package_library_folder(traits.package, major));
  }
  const std::vector<std::string> names = file_names_up_to(traits, newest_major);
  Paths installed = files_in(search_folders(library_layout(), packages), names);
  if (library == ToolkitLibrary::nvrtc)
    std::ranges::stable_partition(installed, std::not_fn(lacks_packaged_headers));
  Paths files = loaded_files(names);
  files.insert(files.end(), installed.begin(), installed.end());
  return files;
}

// A driver runs no library of a newer major version, and loads nothing that one compiled.
int newest_usable_major() {
  const auto driver = open_cuda_driver();
  if (!driver) return newest_cuda_major;
  auto* const get_version = driver->find(Symbol<int(int*)>{"cuDriverGetVersion"});
  int version = 0;
  if (get_version == nullptr || get_version(&version) != 0) return newest_cuda_major;
  return std::min(version / 1000, newest_cuda_major);
}

// Once they are loaded, the dynamic linker answers to their names with them.
void load_companions(const SharedLibrary& library, const LibraryTraits& traits) {
  if (traits.companions == nullptr) return;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(library.location().parent_path(), unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(traits.companions) && !name.ends_with(".a")) SharedLibrary::try_open(entry.path());
  }
}

}  // namespace

Paths find_toolkit_libraries(ToolkitLibrary library) {
  return find_libraries_up_to(library, newest_cuda_major);
}

std::optional<std::filesystem::path> find_library_to_link(const std::string& file_name) {
  return first_file_in(search_folders(library_layout()), file_name);
}

std::optional<std::filesystem::path> find_toolkit_program(const std::string& name) {
  return first_file_in(search_folders({.search_path = "PATH", .subfolders = {"bin"}, .system = {"/usr/bin"}}),
                       name);
}

SharedLibrary open_toolkit_library(ToolkitLibrary library) {
  const LibraryTraits traits = traits_of(library);
  const int newest_major = newest_usable_major();
  Paths files = find_libraries_up_to(library, newest_major);
  for (const std::string& name : file_names_up_to(traits, newest_major)) files.emplace_back(name);
  std::string first_failure;
  for (const std::filesystem::path& file : files) {
    try {
      const SharedLibrary opened(file);
      load_companions(opened, traits);
      return opened;
    } catch (const InputError& error) {
      if (first_failure.empty() && file.has_parent_path()) first_failure = error.what();
    }
  }
  if (!first_failure.empty()) throw InputError("{}", first_failure);
  const Paths too_new = find_toolkit_libraries(library);
  if (too_new.empty()) throw InputError("{}", describe_missing(library));
  throw InputError(
      "the driver supports CUDA {}, which is too old for {}: update the driver, or use an older {}",
      newest_major, too_new.front().filename().string(), traits.title);
}

std::string describe_missing(ToolkitLibrary library) {
  return fmt::format(
      "{0} of CUDA {1} or {2} was not found: load a CUDA module, set CUDA_HOME, or pip install "
      "'truetune[cu{1}]' or "
      "'truetune[cu{2}]'",
      traits_of(library).title, oldest_cuda_major, newest_cuda_major);
}

Paths nvrtc_include_folders(const std::filesystem::path& nvrtc) {
  if (is_nvrtc_of_package(nvrtc)) return package_include_folders(nvrtc);
  std::error_code unreadable;
  const std::filesystem::path root = canonical(nvrtc, unreadable).parent_path().parent_path();
  Paths folders;
  for (const char* folder : {"include", "include/cccl", "targets/x86_64-linux/include"}) {
    if (is_directory(root / folder, unreadable)) folders.push_back(root / folder);
  }
  return folders;
}

bool lacks_packaged_headers(const std::filesystem::path& nvrtc) {
  if (!is_nvrtc_of_package(nvrtc)) return false;
  const Paths folders = package_include_folders(nvrtc);
  constexpr std::array one_of_each_package{"cuda_fp16.h", "crt/mma.h", "cuda/std/type_traits"};
  return std::ranges::any_of(one_of_each_package,
                             [&](const char* header) { return !first_file_in(folders, header); });
}

std::optional<SharedLibrary> open_cuda_driver() {
  return SharedLibrary::try_open("libcuda.so.1");
}

}  // namespace tune
