// Marks maths that both backends use, and holds the plainest of it.
#pragma once

// It is always inlined, so that on the CPU it takes on the vector instructions of its caller.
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

// Gives `least` for a NaN.
template <class T>
TUNE_HOST_DEVICE T clamped(T value, T least, T most) {
  return common::min(common::max(value, least), most);
}

template <class T>
TUNE_HOST_DEVICE constexpr T ceil_div(T count, T each) {
  return (count + each - 1) / each;
}

template <class T>
TUNE_HOST_DEVICE constexpr T round_up(T count, T multiple) {
  return ceil_div(count, multiple) * multiple;
}

}  // namespace common
