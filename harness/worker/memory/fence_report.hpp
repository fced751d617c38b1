// Names the buffer beside which a stray access of the CPU has hit an unmapped page.
#pragma once

#include <string>

#include "harness/worker/backends/backend.hpp"

namespace tune {

// While one lives, its buffer can be named.
class FenceLabel {
 public:
  FenceLabel(std::string name, ConstBytes data, std::size_t element_bytes);
  FenceLabel(const FenceLabel&) = delete;
  FenceLabel& operator=(const FenceLabel&) = delete;
  ~FenceLabel();

  // Prints a line if `address` lies in this buffer's fences. It is called from a signal handler.
  bool report(const void* address) const;

 private:
  std::string name_;
  ConstBytes data_;
  std::size_t element_bytes_;
};

// From now on such a fault prints its line, and then ends the process as it would have.
void report_fence_faults();

}  // namespace tune
