// Reads a GPU's sensors through NVML.
#include "harness/worker/profile/telemetry.hpp"

#include <array>

#include "base/shared_library.hpp"
#include "harness/worker/profile/nvml_api.hpp"

namespace tune {
namespace {

std::optional<SharedLibrary> start_nvml() {
  const auto library = SharedLibrary::try_open("libnvidia-ml.so.1");
  if (!library) return std::nullopt;
  auto* const init = library->find(TUNE_SYMBOL(nvmlInit_v2));
  if (init == nullptr || init() != NVML_SUCCESS) return std::nullopt;
  return library;
}

const std::optional<SharedLibrary>& nvml() {
  static const std::optional<SharedLibrary> library = start_nvml();
  return library;
}

// Null if there is no NVML, or it is too old for the function.
template <class Function, class... Arguments>
std::optional<nvmlReturn_t> call_nvml(Symbol<Function> symbol, Arguments... arguments) {
  if (!nvml()) return std::nullopt;
  Function* const function = nvml()->find(symbol);
  if (function == nullptr) return std::nullopt;
  return function(arguments...);
}

template <class Reading>
std::optional<Reading> read_sensor(Symbol<nvmlReturn_t(nvmlDevice_t, Reading*)> symbol, nvmlDevice_t device) {
  Reading reading{};
  if (device == nullptr || call_nvml(symbol, device, &reading) != NVML_SUCCESS) return std::nullopt;
  return reading;
}

unsigned long long throttle_reasons(nvmlDevice_t device) {
  // Drivers before CUDA 12.2 do not have its successor.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return read_sensor(TUNE_SYMBOL(nvmlDeviceGetCurrentClocksThrottleReasons), device).value_or(0);
#pragma GCC diagnostic pop
}

}  // namespace

Telemetry::Telemetry(const std::string& uuid) {
  if (call_nvml(TUNE_SYMBOL(nvmlDeviceGetHandleByUUID), uuid.c_str(), &device_) != NVML_SUCCESS)
    device_ = nullptr;
}

std::optional<double> Telemetry::power_limit_w() const {
  const auto milliwatts = read_sensor(TUNE_SYMBOL(nvmlDeviceGetEnforcedPowerLimit), device_);
  if (!milliwatts) return std::nullopt;
  return *milliwatts / 1000.0;
}

std::optional<double> Telemetry::energy_j() const {
  const auto millijoules = read_sensor(TUNE_SYMBOL(nvmlDeviceGetTotalEnergyConsumption), device_);
  if (!millijoules) return std::nullopt;
  return static_cast<double>(*millijoules) / 1000;
}

// Process ids are those of the host, not of a container, so processes are counted instead: a tuner keeps
// one CUDA worker alive at a time.
bool Telemetry::shared() const {
  if (device_ == nullptr) return false;
  unsigned room = 1;
  std::array<nvmlProcessInfo_t, 2> processes{};  // Some drivers write a longer record than the header's.
  const auto status =
      call_nvml(TUNE_SYMBOL(nvmlDeviceGetComputeRunningProcesses_v3), device_, &room, processes.data());
  return status == NVML_ERROR_INSUFFICIENT_SIZE;
}

std::vector<std::string> Telemetry::warnings() const {
  constexpr auto power = nvmlClocksThrottleReasonSwPowerCap;
  constexpr auto heat = nvmlClocksThrottleReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown;
  constexpr auto hardware = nvmlClocksThrottleReasonHwSlowdown | nvmlClocksThrottleReasonHwPowerBrakeSlowdown;
  const unsigned long long reasons = throttle_reasons(device_);
  std::vector<std::string> found;
  if ((reasons & power) != 0) found.emplace_back("the GPU was throttled by its power limit");
  if ((reasons & heat) != 0) found.emplace_back("the GPU was throttled by its temperature");
  if ((reasons & hardware) != 0) found.emplace_back("the GPU was throttled by a hardware slowdown");
  if (shared()) found.emplace_back("another process was using the GPU");
  return found;
}

std::optional<std::string> driver_version() {
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> text{};
  if (call_nvml(TUNE_SYMBOL(nvmlSystemGetDriverVersion), text.data(), unsigned{text.size()}) != NVML_SUCCESS)
    return std::nullopt;
  return text.data();
}

}  // namespace tune
