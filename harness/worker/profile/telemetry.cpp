// Reads a GPU's sensors through NVML. Not every toolkit ships nvml.h, so the few calls are declared here.
#include "harness/worker/profile/telemetry.hpp"

#include <dlfcn.h>

#include <array>

namespace tune {
namespace {

constexpr int nvml_success = 0;
constexpr int nvml_insufficient_size = 7;
constexpr int nvml_unavailable = -1;

void* library() {
  static void* const handle = []() -> void* {
    void* opened = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    auto* const init =
        opened != nullptr ? reinterpret_cast<int (*)()>(dlsym(opened, "nvmlInit_v2")) : nullptr;
    return init != nullptr && init() == nvml_success ? opened : nullptr;
  }();
  return handle;
}

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  void* const function = library() != nullptr ? dlsym(library(), name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
                             : nvml_unavailable;
}

}  // namespace

Telemetry::Telemetry(const std::string& uuid) {
  if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_) != nvml_success) device_ = nullptr;
}

template <class Result>
std::optional<Result> Telemetry::read(const char* function) const {
  Result result{};
  if (device_ == nullptr || call(function, device_, &result) != nvml_success) return std::nullopt;
  return result;
}

std::optional<double> Telemetry::power_limit_w() const {
  const auto milliwatts = read<unsigned>("nvmlDeviceGetEnforcedPowerLimit");
  return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

std::optional<double> Telemetry::energy_j() const {
  const auto millijoules = read<unsigned long long>("nvmlDeviceGetTotalEnergyConsumption");
  return millijoules ? std::optional(static_cast<double>(*millijoules) / 1000) : std::nullopt;
}

// Process ids are those of the host, not of a container, so processes are counted instead: a tuner keeps
// one CUDA worker alive at a time.
bool Telemetry::shared() const {
  unsigned count = 1;
  std::array<unsigned long long, 8> one_process{};  // Larger than any version of nvmlProcessInfo_t.
  return device_ != nullptr && call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &count,
                                    one_process.data()) == nvml_insufficient_size;
}

std::vector<std::string> Telemetry::warnings() const {
  // The bits of nvmlClocksThrottleReasons that slow a busy GPU down.
  static constexpr std::array<std::pair<unsigned long long, const char*>, 3> causes{
      {{0x4, "the GPU was throttled by its power limit"},
       {0x20 | 0x40, "the GPU was throttled by its temperature"},
       {0x8 | 0x80, "the GPU was throttled by a hardware slowdown"}}};
  std::vector<std::string> found;
  const auto reasons = read<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0);
  for (const auto& [bits, text] : causes) {
    if ((reasons & bits) != 0) found.emplace_back(text);
  }
  if (shared()) found.emplace_back("another process was using the GPU");
  return found;
}

std::optional<std::string> driver_version() {
  std::array<char, 96> text{};
  if (call("nvmlSystemGetDriverVersion", text.data(), unsigned{text.size()}) != nvml_success)
    return std::nullopt;
  return text.data();
}

}  // namespace tune
