// The kernel of the delay plugin.
#include "tests/faults/delay.hpp"
#include "tests/faults/spin.cuh"

__global__ void delay(std::int64_t nanoseconds, std::int32_t* done) {
  spin_ns(nanoseconds);
  *done = 1;
}

void launch_delay(std::int64_t nanoseconds, std::int32_t* done, CUstream_st* stream) {
  delay<<<1, 1, 0, stream>>>(nanoseconds, done);
}
