// NVIDIA's run-time compiler, opened when it is first needed. It touches no device.
#pragma once

#include "plugins/kernel/compile/compilation.hpp"

namespace kernel {

bool has_nvrtc();

// The rest throw BadInput if there is no NVRTC. `architecture` is such as "90a".
CompilerOutput run_nvrtc(const Compilation& compilation, const std::string& architecture,
                         const CompilerContext& context);
// "NVRTC 13.0"
std::string nvrtc_name();
// Its version, its file and its folders of headers.
std::string nvrtc_identity();
std::vector<int> nvrtc_architectures();
// Those of the toolkit that it belongs to.
std::vector<std::string> toolkit_include_folders();
// Whether it is from pip, where some of the headers are packages that are not installed.
bool nvrtc_lacks_headers();

}  // namespace kernel
