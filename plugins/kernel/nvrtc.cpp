// NVIDIA's run-time compiler. The prototypes are those of nvrtc.h, which have not changed since CUDA 11.1.
#include "plugins/kernel/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <tune/stage.hpp>

#include <memory>

#include "plugins/common/files.hpp"
#include "plugins/common/toolkit.hpp"

namespace kernel {
namespace {

namespace fs = std::filesystem;

constexpr int out_of_memory = 1;

// A driver cannot load what a newer major version compiled.
int newest_usable_major() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  auto* get =
      driver != nullptr ? reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion")) : nullptr;
  int version = 0;
  return get != nullptr && get(&version) == 0 ? version / 1000 : 14;
}

void* find_library() {
  for (int major = newest_usable_major(); major >= 12; --major) {
    const std::string name = fmt::format("libnvrtc.so.{}", major);
    if (void* library =
            dlopen(common::find_toolkit_library(name).value_or(name).c_str(), RTLD_NOW | RTLD_LOCAL))
      return library;
  }
  throw tune::BadInput(
      "the kernel plugin needs NVRTC from a CUDA Toolkit of version 12 or later, and not newer than the "
      "driver; "
      "load that module, or set CUDA_HOME");
}

void* nvrtc_symbol(const char* name) {
  static void* const library = find_library();
  void* address = dlsym(library, name);
  if (address == nullptr) throw tune::BadInput(fmt::format("this NVRTC has no {}", name));
  return address;
}

// The arguments' types must be exactly the prototype's.
template <class... Arguments>
int nvrtc(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(nvrtc_symbol(name))(arguments...);
}

fs::path library_path() {
  Dl_info found{};
  std::error_code unknown;
  return dladdr(nvrtc_symbol("nvrtcVersion"), &found) != 0 ? fs::canonical(found.dli_fname, unknown)
                                                           : fs::path();
}

std::string fetch(void* program, const char* size_of, const char* contents_of) {
  std::size_t size = 0;
  nvrtc(size_of, program, &size);
  std::string bytes(size, '\0');
  if (size > 0) nvrtc(contents_of, program, bytes.data());
  return bytes;
}

std::string failure_of(void* program, int status) {
  std::string log = fetch(program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
  std::erase(log, '\0');
  const std::string line = common::telling_line(log);
  return !line.empty() ? line
                       : reinterpret_cast<const char* (*)(int)>(nvrtc_symbol("nvrtcGetErrorString"))(status);
}

}  // namespace

Compiled run_nvrtc(const Compilation& compilation) {
  void* program = nullptr;
  const char* const* none = nullptr;
  if (nvrtc("nvrtcCreateProgram", &program, compilation.text.c_str(), compilation.file_name.c_str(), 0, none,
            none) != 0)
    throw std::bad_alloc();
  const std::unique_ptr<void, void (*)(void*)> owner(program,
                                                     [](void* held) { nvrtc("nvrtcDestroyProgram", &held); });
  for (const std::string& name : compilation.names) nvrtc("nvrtcAddNameExpression", program, name.c_str());
  std::vector<const char*> options;
  options.reserve(compilation.options.size());
  for (const std::string& option : compilation.options) options.push_back(option.c_str());
  const int status = nvrtc("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  if (status == out_of_memory) throw std::bad_alloc();
  if (status != 0) return {failure_of(program, status), "", {}};

  Compiled compiled{"", fetch(program, "nvrtcGetCUBINSize", "nvrtcGetCUBIN"), {}};
  if (compiled.cubin.empty())
    return {"the options leave no code for this GPU; do not give --gpu-architecture or -dlto", "", {}};
  for (const std::string& name : compilation.names) {
    const char* lowered = nullptr;
    if (nvrtc("nvrtcGetLoweredName", program, name.c_str(), &lowered) != 0)
      return {"the source has no " + name, "", {}};
    compiled.linker_names.emplace_back(lowered);
  }
  return compiled;
}

std::string nvrtc_identity() {
  int major = 0;
  int minor = 0;
  nvrtc("nvrtcVersion", &major, &minor);
  return fmt::format("{}.{} {}", major, minor, library_path().string());
}

std::vector<std::string> toolkit_include_folders() {
  const fs::path root = library_path().parent_path().parent_path();
  std::vector<std::string> folders;
  for (const fs::path& folder :
       {root / "include", root / "include/cccl", root / "targets/x86_64-linux/include"}) {
    if (std::error_code missing; is_directory(folder, missing)) folders.push_back(folder);
  }
  return folders;
}

}  // namespace kernel
