// Takes the place of nvrtc.cpp and launcher.cpp in a build without their headers.
#include "plugins/kernel/launcher.hpp"
#include "plugins/kernel/nvrtc.hpp"

namespace kernel {
namespace {

[[noreturn]] void throw_no_toolkit() {
  throw tune::BadInput("the kernel plugin was built without NVRTC; build it with a CUDA Toolkit that has it");
}

}  // namespace

Compiled run_nvrtc(const Compilation& /*compilation*/) {
  throw_no_toolkit();
}

std::string nvrtc_version() {
  throw_no_toolkit();
}

std::string nvrtc_identity() {
  throw_no_toolkit();
}

std::vector<std::string> toolkit_include_folders() {
  throw_no_toolkit();
}

Launcher::Launcher(const Spec& /*spec*/, const Program& /*program*/, const Compiler& /*compiler*/,
                   const Compiled& /*compiled*/, const Json& /*values*/,
                   const std::vector<Place>& /*places*/) {
  throw_no_toolkit();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Launcher::launch(void* /*stream*/, const std::function<void(const char*)>& /*step*/) {
  throw_no_toolkit();
}

}  // namespace kernel
