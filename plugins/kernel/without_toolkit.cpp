// Takes the place of the files that need the toolkit's headers, in a build without those.
#include "plugins/kernel/compile/nvrtc.hpp"
#include "plugins/kernel/launch/launcher.hpp"
#include "plugins/kernel/launch/tensor_map.hpp"

namespace kernel {
namespace {

[[noreturn]] void throw_no_toolkit() {
  throw tune::BadInput("the kernel plugin was built without NVRTC; build it with a CUDA Toolkit that has it");
}

}  // namespace

bool has_nvrtc() {
  return false;
}

CompilerOutput run_nvrtc(const Compilation& /*compilation*/, const std::string& /*architecture*/,
                         const CompilerContext& /*context*/) {
  throw_no_toolkit();
}

std::string nvrtc_name() {
  throw_no_toolkit();
}

std::string nvrtc_identity() {
  throw_no_toolkit();
}

std::vector<int> nvrtc_architectures() {
  throw_no_toolkit();
}

std::vector<std::string> toolkit_include_folders() {
  throw_no_toolkit();
}

bool nvrtc_lacks_headers() {
  throw_no_toolkit();
}

Launcher make_launcher(const CallContext& /*context*/, const Program& /*program*/,
                       const Compiler& /*compiler*/, const Compiled& /*compiled*/,
                       const std::filesystem::path& /*workspace*/) {
  throw_no_toolkit();
}

int count_multiprocessors() {
  throw_no_toolkit();
}

std::size_t tensor_map_alignment() {
  throw_no_toolkit();
}

Bytes encode_tensor_map(const CallContext& /*context*/, const std::string& /*name*/,
                        const TensorMap& /*map*/) {
  throw_no_toolkit();
}

}  // namespace kernel
