// Stands in for the CUDA backend in a build without the toolkit.
#include "base/error.hpp"
#include "harness/worker/backends/backend.hpp"
#include "harness/worker/backends/hardware.hpp"
#include "harness/worker/profile/profiler.hpp"

namespace tune {
namespace {

constexpr const char* reason = "this build was made without the CUDA Toolkit";

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(int /*device*/) {
  throw InputError("{}", reason);
}

DeviceProfile profile_device(int /*device*/, const WatchedLaunch& /*launch*/) {
  throw InputError("{}", reason);
}

std::optional<Ceilings> measure_device_ceilings() {
  return std::nullopt;
}

void probe_gpus(Hardware& hardware) {
  hardware.no_gpu_reason = reason;
}

}  // namespace tune
