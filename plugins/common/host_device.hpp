// The marker for functions that both backends compile, and small arithmetic helpers that carry it.
#pragma once

// Such a function is always inlined, so that on the CPU it is compiled for its caller's instruction set.
#ifdef __CUDACC__
#define TUNE_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define TUNE_HOST_DEVICE __attribute__((always_inline)) inline
#endif

namespace common {

constexpr int warp_lanes = 32;

// Unlike fminf and fmaxf, these are single instructions on the CPU too. A NaN in `a` gives `b`.
template <class T>
TUNE_HOST_DEVICE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
TUNE_HOST_DEVICE T max(T a, T b) {
  return a > b ? a : b;
}

// Gives `low` for a NaN.
template <class T>
TUNE_HOST_DEVICE T clamped(T value, T low, T high) {
  return common::min(common::max(value, low), high);
}

template <class T>
TUNE_HOST_DEVICE constexpr T ceil_div(T dividend, T divisor) {
  return (dividend + divisor - 1) / divisor;
}

template <class T>
TUNE_HOST_DEVICE constexpr T round_up(T count, T multiple) {
  return ceil_div(count, multiple) * multiple;
}

}  // namespace common
