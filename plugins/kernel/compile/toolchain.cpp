// Tries NVRTC and nvcc in turn.
#include "plugins/kernel/compile/toolchain.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <algorithm>

#include "base/files.hpp"
#include "plugins/kernel/compile/compiler_output.hpp"
#include "plugins/kernel/compile/nvcc.hpp"
#include "plugins/kernel/compile/nvrtc.hpp"

namespace kernel {
namespace {

struct Tool {
  std::string (*name)();
  std::vector<int> (*architectures)();
  CompilerOutput (*run)(const Compilation&, const std::string&, const CompilerContext&);
};

constexpr Tool nvrtc_tool{.name = nvrtc_name, .architectures = nvrtc_architectures, .run = run_nvrtc};
constexpr Tool nvcc_tool{.name = nvcc_name, .architectures = nvcc_architectures, .run = run_nvcc};

// The GPU's own, or else the newest before it, whose PTX the driver can compile.
int nearest_architecture(const Tool& tool, int capability) {
  int nearest = 0;
  for (const int known : tool.architectures()) {
    if (known <= capability) nearest = std::max(nearest, known);
  }
  if (nearest == 0)
    throw tune::BadInput(
        fmt::format("{} cannot compile for sm_{}: use an older toolkit", tool.name(), capability));
  return nearest;
}

bool is_from_assembler(const std::string& error) {
  return error.starts_with("ptxas");
}

// With sm_90a, ptxas would also allow more static shared memory than the user's own build has.
bool may_lack_instructions(const std::string& error) {
  return is_from_assembler(error) && error.find("too much shared data") == std::string::npos;
}

Compiled compile_with(const Tool& tool, const Compilation& compilation, const CompilerContext& context) {
  const int capability = nearest_architecture(tool, compilation.compute_capability);
  const bool is_native = capability == compilation.compute_capability;
  const bool can_be_specific = is_native && capability >= first_specific_capability;
  std::string architecture = std::to_string(capability);
  if (can_be_specific && compilation.is_specific) architecture += 'a';
  CompilerOutput output = tool.run(compilation, architecture, context);
  if (!output.succeeded && can_be_specific && !compilation.is_specific &&
      may_lack_instructions(first_error(output.log))) {
    architecture += 'a';
    output = tool.run(compilation, architecture, context);
  }
  if (!output.succeeded) return {.error = first_error(output.log), .log = output.log};
  std::map<std::string, std::string> stamps;
  for (const std::string& header : output.system_headers) stamps[header] = tune::file_stamp(header);
  return {.compiler = tool.name(),
          .target = (is_native ? "sm_" : "compute_") + architecture,
          .code = is_native || compilation.is_library ? output.binary : output.ptx,
          .linker_names = output.linker_names,
          .kernels = kernel_facts(output.log, output.ptx),
          .system_headers = stamps};
}

}  // namespace

Compiled run_compilers(const Compilation& compilation, bool needs_nvcc, const CompilerContext& context) {
  if (compilation.is_library || (needs_nvcc && has_nvcc()))
    return compile_with(nvcc_tool, compilation, context);
  Compiled first = compile_with(nvrtc_tool, compilation, context);
  // Both have the same assembler.
  if (first.error.empty() || is_from_assembler(first.error)) return first;
  if (!has_nvcc()) {
    if (nvrtc_lacks_headers())
      first.error +=
          " (some of CUDA's headers are missing: pip install 'truetune[cu12]' or 'truetune[cu13]')";
    first.error +=
        " (nvcc, which also takes host code and standard headers, is not on the PATH or under CUDA_HOME)";
    return first;
  }
  Compiled second = compile_with(nvcc_tool, compilation, context);
  if (second.error.empty() || has_source_location(second.error) || is_from_assembler(second.error))
    return second;
  first.error += "; and with nvcc: " + second.error;
  return first;
}

std::string toolchain_identity() {
  return (has_nvrtc() ? nvrtc_identity() : "") + '\n' + nvcc_identity();
}

}  // namespace kernel
