// NVIDIA's run-time compiler.
#include "plugins/kernel/nvrtc.hpp"

#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>
#include <tune/stage.hpp>

#include <memory>

#include "base/cuda_toolkit.hpp"
#include "plugins/common/telling_line.hpp"

namespace kernel {
namespace {

namespace fs = std::filesystem;

constexpr int oldest_nvrtc_major = 12;
constexpr int newest_nvrtc_major = 14;

// A driver cannot load what a newer major version compiled.
int newest_usable_major() {
  const auto driver = tune::open_cuda_driver();
  if (!driver) return newest_nvrtc_major;
  auto* const get_version = driver->find(TUNE_SYMBOL(cuDriverGetVersion));
  int version = 0;
  if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS) return newest_nvrtc_major;
  return version / 1000;
}

tune::SharedLibrary open_nvrtc() {
  for (int major = newest_usable_major(); major >= oldest_nvrtc_major; --major) {
    if (const auto library = tune::open_toolkit_library(fmt::format("libnvrtc.so.{}", major)))
      return *library;
  }
  throw tune::BadInput(
      "the kernel plugin needs NVRTC from a CUDA Toolkit of version 12 or later, and not newer than the "
      "driver; load that module, or set CUDA_HOME");
}

const tune::SharedLibrary& nvrtc() {
  static const tune::SharedLibrary library = open_nvrtc();
  return library;
}

#define TUNE_NVRTC(function) nvrtc().get(TUNE_SYMBOL(function))

fs::path library_path() {
  std::error_code unknown;
  return fs::canonical(nvrtc().location(), unknown);
}

using NvrtcProgram = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, void (*)(nvrtcProgram)>;

NvrtcProgram create_program(const Compilation& compilation) {
  nvrtcProgram program = nullptr;
  const nvrtcResult status = TUNE_NVRTC(nvrtcCreateProgram)(
      &program, compilation.text.c_str(), compilation.file_name.c_str(), 0, nullptr, nullptr);
  if (status != NVRTC_SUCCESS) throw std::bad_alloc();
  return {program, [](nvrtcProgram held) { TUNE_NVRTC(nvrtcDestroyProgram)(&held); }};
}

// NVRTC hands out each of its results through two calls.
template <class GetSize, class GetContents>
std::string fetch(nvrtcProgram program, GetSize get_size, GetContents get_contents) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  if (size > 0) get_contents(program, bytes.data());
  return bytes;
}

std::string failure_of(nvrtcProgram program, nvrtcResult status) {
  std::string log = fetch(program, TUNE_NVRTC(nvrtcGetProgramLogSize), TUNE_NVRTC(nvrtcGetProgramLog));
  std::erase(log, '\0');
  std::string line = common::telling_line(log);
  if (line.empty()) return TUNE_NVRTC(nvrtcGetErrorString)(status);
  return line;
}

}  // namespace

Compiled run_nvrtc(const Compilation& compilation) {
  const NvrtcProgram owner = create_program(compilation);
  nvrtcProgram program = owner.get();
  for (const std::string& name : compilation.names) TUNE_NVRTC(nvrtcAddNameExpression)(program, name.c_str());
  std::vector<const char*> options;
  options.reserve(compilation.options.size());
  for (const std::string& option : compilation.options) options.push_back(option.c_str());
  const nvrtcResult status =
      TUNE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  if (status == NVRTC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != NVRTC_SUCCESS) return {.error = failure_of(program, status)};

  Compiled compiled{.cubin = fetch(program, TUNE_NVRTC(nvrtcGetCUBINSize), TUNE_NVRTC(nvrtcGetCUBIN))};
  if (compiled.cubin.empty())
    return {.error = "the options leave no code for this GPU; do not give --gpu-architecture or -dlto"};
  for (const std::string& name : compilation.names) {
    const char* lowered = nullptr;
    if (TUNE_NVRTC(nvrtcGetLoweredName)(program, name.c_str(), &lowered) != NVRTC_SUCCESS)
      return {.error = "the source has no " + name};
    compiled.linker_names.emplace_back(lowered);
  }
  return compiled;
}

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  TUNE_NVRTC(nvrtcVersion)(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

std::string nvrtc_identity() {
  return nvrtc_version() + " " + library_path().string();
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
