// Keeps a GPU thread busy for a known time.
#pragma once

#include <cstdint>

__device__ inline std::uint64_t global_ns() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ inline void spin_ns(std::uint64_t duration) {
  for (const std::uint64_t start = global_ns(); global_ns() - start < duration;) {
  }
}
