// Sums up what a GPU did during one launch.
#pragma once

#include "results/records/explanation.hpp"

namespace tune {

struct Period {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

struct KernelCall {
  Period period;
  KernelUse shape;          // Its name, grid, block and resources.
  int resident_blocks = 0;  // That fit on a multiprocessor.
};

struct Timeline {
  int multiprocessors = 0;
  int warp_slots = 0;  // Of a multiprocessor.
  double launch_function_ms = 0;
  std::vector<KernelCall> kernels;
  std::vector<Period> transfers;
  std::uint64_t host_transfer_bytes = 0;
  std::vector<Period> api_calls;
};

DeviceProfile summarise(const Timeline& timeline);

// A mangled name as people write it, without namespaces, return type and parameters.
std::string kernel_label(const std::string& symbol);

}  // namespace tune
