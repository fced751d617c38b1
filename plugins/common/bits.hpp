// Sets that are held as the bits of a word, on either backend.
#pragma once

#include <cstdint>

#include "plugins/common/host_device.hpp"

namespace common {

// The position of the lowest set bit. `bits` must not be 0.
TUNE_HOST_DEVICE int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

TUNE_HOST_DEVICE std::uint32_t only_lowest_bit(std::uint32_t bits) {
  return bits & (0 - bits);
}

TUNE_HOST_DEVICE std::uint32_t without_lowest_bit(std::uint32_t bits) {
  return bits & (bits - 1);
}

TUNE_HOST_DEVICE int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

}  // namespace common
