// Random numbers keyed by pixel, so that no launch geometry or thread count changes a map.
#pragma once

#include <cstdint>

#include "plugins/common/host_device.hpp"

#ifdef __CUDA_ARCH__
#define STEREO_UNROLL _Pragma("unroll")
#define STEREO_NO_UNROLL _Pragma("unroll 1")
#else
#define STEREO_UNROLL
#define STEREO_NO_UNROLL
#endif

namespace stereo {

// The finaliser of MurmurHash3.
TUNE_HOST_DEVICE std::uint32_t hash_bits(std::uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
  bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
  return bits ^ bits >> 16;
}

// A counter-based generator: it hashes a counter that starts from the key and the pixel.
class PixelRandom {
 public:
  TUNE_HOST_DEVICE PixelRandom(std::uint32_t key, int x, int y)
      : state_(hash_bits(hash_bits(key) + static_cast<std::uint32_t>(x) +
                         (static_cast<std::uint32_t>(y) << 16))) {}

  // In [0, 1).
  TUNE_HOST_DEVICE float unit() {
    constexpr std::uint32_t golden_ratio_step = 0x9E3779B9U;
    state_ += golden_ratio_step;
    const std::uint32_t top_24_bits = hash_bits(state_) >> 8;  // As many as a float holds.
    return static_cast<float>(top_24_bits) * 0x1p-24F;
  }
  // In [-1, 1).
  TUNE_HOST_DEVICE float symmetric() { return 2 * unit() - 1; }

 private:
  std::uint32_t state_;
};

}  // namespace stereo
