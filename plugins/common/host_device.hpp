// Marks maths that both backends use.
#pragma once

// It is always inlined, so that on the CPU it takes on the vector instructions of its caller.
#ifdef __CUDACC__
#define TUNE_SHARED __host__ __device__ __forceinline__
#else
#define TUNE_SHARED __attribute__((always_inline)) inline
#endif

namespace common {

template <class T>
TUNE_SHARED constexpr T ceil_div(T count, T each) {
  return (count + each - 1) / each;
}

template <class T>
TUNE_SHARED constexpr T round_up(T count, T multiple) {
  return ceil_div(count, multiple) * multiple;
}

}  // namespace common
