// Random numbers keyed by pixel, so that no launch geometry or thread count changes a map.
#pragma once

#include <cstdint>

#include "plugins/common/host_device.hpp"

#ifdef __CUDA_ARCH__
#define STEREO_UNROLL _Pragma("unroll")
#define STEREO_LOOP _Pragma("unroll 1")
#else
#define STEREO_UNROLL
#define STEREO_LOOP
#endif

namespace stereo {

// The finaliser of MurmurHash3.
TUNE_HOST_DEVICE std::uint32_t mix(std::uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
  bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
  return bits ^ bits >> 16;
}

class PixelRandom {
 public:
  TUNE_HOST_DEVICE PixelRandom(std::uint32_t key, int x, int y)
      : state_(mix(mix(key) + static_cast<std::uint32_t>(x) + (static_cast<std::uint32_t>(y) << 16))) {}

  // In [0, 1).
  TUNE_HOST_DEVICE float unit() { return static_cast<float>(mix(state_ += 0x9E3779B9U) >> 8) * 0x1p-24F; }
  // In [-1, 1).
  TUNE_HOST_DEVICE float symmetric() { return 2 * unit() - 1; }

 private:
  std::uint32_t state_;
};

}  // namespace stereo
