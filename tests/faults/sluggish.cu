// The kernels of the sluggish plugin.
#include <chrono>
#include <thread>

#include "tests/faults/sluggish.hpp"
#include "tests/faults/spin.cuh"

__global__ void linger(std::int64_t nanoseconds, std::int32_t* done) {
  spin_ns(nanoseconds);
  *done = 1;
}

// 64 registers cannot hold 96 numbers.
__global__ void __launch_bounds__(1024) overflow(int rounds, std::int32_t* done) {
  float values[96];
#pragma unroll
  for (int i = 0; i < 96; ++i) values[i] = i + threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 96; ++i) values[i] = 0.5F * (values[i] + values[(i + 37) % 96]);
  }
  *done = values[0] >= 0 ? 1 : 2;
}

void launch_sluggishly(const std::string& way, std::byte* device, const std::byte* pinned, std::size_t bytes,
                       std::int32_t* done, CUstream_st* stream) {
  if (way == "transfers") cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream);
  if (way == "host") std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (way == "spills") overflow<<<512, 1024, 0, stream>>>(20, done);
  for (int i = 0; way == "launches" && i < 50; ++i) {
    linger<<<512, 32, 0, stream>>>(0, done);
    cudaStreamSynchronize(stream);
  }
  // Without a planted cause, the kernel must be long beside the cost of its launch on any host.
  const bool is_long = way == "too_few_blocks" || way == "none";
  linger<<<way == "too_few_blocks" ? 3 : 512, 32, 0, stream>>>(is_long ? 300'000 : 30'000, done);
}
