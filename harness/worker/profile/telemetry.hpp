// Reads a GPU's sensors through NVML, which is opened at run time. What cannot be read is null.
#pragma once

#include <optional>
#include <string>
#include <vector>

struct nvmlDevice_st;  // NOLINT(readability-identifier-naming): what NVML's handle points to.

namespace tune {

class Telemetry {
 public:
  Telemetry() = default;
  // NVML numbers devices its own way and ignores CUDA_VISIBLE_DEVICES, so only the UUID identifies one.
  explicit Telemetry(const std::string& uuid);

  [[nodiscard]] std::optional<double> power_limit_w() const;
  // Since the driver was loaded.
  [[nodiscard]] std::optional<double> energy_j() const;
  // Whether a process other than this one has a context on the device.
  [[nodiscard]] bool shared() const;
  // What makes timings taken now less than trustworthy.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  nvmlDevice_st* device_ = nullptr;
};

std::optional<std::string> driver_version();

}  // namespace tune
