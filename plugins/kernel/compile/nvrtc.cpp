// NVIDIA's run-time compiler.
#include "plugins/kernel/compile/nvrtc.hpp"

#include <fmt/core.h>
#include <nvrtc.h>
#include <tune/stage.hpp>

#include <algorithm>
#include <memory>

#include "base/cuda_toolkit.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "plugins/kernel/compile/staged_files.hpp"

namespace kernel {
namespace {

namespace fs = std::filesystem;

struct InstalledNvrtc {
  std::optional<tune::SharedLibrary> library;
  std::string why_not;
};

InstalledNvrtc open_nvrtc() try {
  return {.library = tune::open_toolkit_library(tune::ToolkitLibrary::nvrtc)};
} catch (const tune::InputError& error) {
  return {.why_not = error.what()};
}

const InstalledNvrtc& installed_nvrtc() {
  static const InstalledNvrtc installed = open_nvrtc();
  return installed;
}

const tune::SharedLibrary& nvrtc() {
  const InstalledNvrtc& installed = installed_nvrtc();
  if (!installed.library) throw tune::BadInput("the kernel plugin needs NVRTC or nvcc; " + installed.why_not);
  return *installed.library;
}

#define TUNE_NVRTC(function) nvrtc().get(TUNE_SYMBOL(function))

using NvrtcProgram = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, void (*)(nvrtcProgram)>;

NvrtcProgram create_program(const std::string& text, const fs::path& name) {
  nvrtcProgram program = nullptr;
  const nvrtcResult status =
      TUNE_NVRTC(nvrtcCreateProgram)(&program, text.c_str(), name.c_str(), 0, nullptr, nullptr);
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

std::pair<int, int> nvrtc_version() {
  int major = 0;
  int minor = 0;
  TUNE_NVRTC(nvrtcVersion)(&major, &minor);
  return {major, minor};
}

std::vector<std::string> nvrtc_options(const Compilation& compilation, const std::string& architecture,
                                       const std::optional<StagedFiles>& staged) {
  std::vector<std::string> options{"--gpu-architecture=sm_" + architecture, "--ptxas-options=-v"};
  // What comes from its own cache has no word from ptxas, and looking there starts the driver.
  if (nvrtc_version() >= std::pair(12, 9)) options.emplace_back("--no-cache");
  options.insert(options.end(), compilation.options.begin(), compilation.options.end());
  if (staged) {
    std::ranges::copy(staged->include_options(staged->folder()), std::back_inserter(options));
  } else {
    for (const std::string& folder : compilation.folders) options.push_back("-I" + folder);
  }
  for (const std::string& folder : toolkit_include_folders()) options.push_back("-I" + folder);
  return options;
}

void fetch_code(nvrtcProgram program, const Compilation& compilation, CompilerOutput& output) {
  output.binary = fetch(program, TUNE_NVRTC(nvrtcGetCUBINSize), TUNE_NVRTC(nvrtcGetCUBIN));
  output.ptx = fetch(program, TUNE_NVRTC(nvrtcGetPTXSize), TUNE_NVRTC(nvrtcGetPTX));
  if (output.binary.empty()) {
    output.log = "the options leave no code for this GPU; do not give -dlto";
    return;
  }
  for (const std::string& name : compilation.names) {
    const char* lowered = nullptr;
    if (TUNE_NVRTC(nvrtcGetLoweredName)(program, name.c_str(), &lowered) != NVRTC_SUCCESS) {
      output.log = "the source has no " + name;
      return;
    }
    output.linker_names.emplace_back(lowered);
  }
  output.succeeded = true;
}

}  // namespace

bool has_nvrtc() {
  return installed_nvrtc().library.has_value();
}

CompilerOutput run_nvrtc(const Compilation& compilation, const std::string& architecture,
                         const CompilerContext& context) {
  std::optional<StagedFiles> staged;
  if (!compilation.changed_headers.empty()) staged.emplace(compilation, context.workspace);
  // A header in quotes is looked for in the folder of this name first. Without one, that would be the working
  // folder.
  const NvrtcProgram owner =
      create_program(compilation.text, staged ? staged->folder() / staged_source : compilation.source);
  nvrtcProgram program = owner.get();
  for (const std::string& name : compilation.names) TUNE_NVRTC(nvrtcAddNameExpression)(program, name.c_str());
  const std::vector<std::string> texts = nvrtc_options(compilation, architecture, staged);
  std::vector<const char*> options;
  options.reserve(texts.size());
  for (const std::string& option : texts) options.push_back(option.c_str());
  const nvrtcResult status =
      TUNE_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  if (status == NVRTC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();

  CompilerOutput output{
      .log = fetch(program, TUNE_NVRTC(nvrtcGetProgramLogSize), TUNE_NVRTC(nvrtcGetProgramLog))};
  std::erase(output.log, '\0');
  if (staged) output.log = staged->with_real_paths(output.log);
  if (status == NVRTC_SUCCESS) fetch_code(program, compilation, output);
  if (output.log.empty()) output.log = TUNE_NVRTC(nvrtcGetErrorString)(status);
  return output;
}

std::string nvrtc_name() {
  const auto [major, minor] = nvrtc_version();
  return fmt::format("NVRTC {}.{}", major, minor);
}

std::string nvrtc_identity() {
  // pip replaces a library and adds headers under the same names.
  std::string identity = nvrtc_name() + " " + tune::file_stamp(nvrtc().location());
  for (const std::string& folder : toolkit_include_folders()) identity += folder + tune::file_stamp(folder);
  return identity;
}

std::vector<int> nvrtc_architectures() {
  int count = 0;
  TUNE_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  std::vector<int> capabilities(static_cast<std::size_t>(count));
  TUNE_NVRTC(nvrtcGetSupportedArchs)(capabilities.data());
  return capabilities;
}

std::vector<std::string> toolkit_include_folders() {
  static const std::vector<fs::path> folders = tune::nvrtc_include_folders(nvrtc().location());
  return {folders.begin(), folders.end()};
}

bool nvrtc_lacks_headers() {
  return tune::lacks_packaged_headers(nvrtc().location());
}

}  // namespace kernel
