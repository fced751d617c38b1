// Measures the most that the device can do.
#include <algorithm>

#include "harness/worker/backends/cuda/kernels.hpp"

namespace tune {
namespace {

constexpr int chains = 16;
constexpr int rounds = 4096;
constexpr int blocks = 8192;
constexpr int threads = 256;
constexpr std::size_t copied_bytes = 512 << 20;  // Ten times the largest cache.

__global__ void multiply_add(float factor, float* never) {
  float values[chains];
  for (int i = 0; i < chains; ++i) values[i] = i + threadIdx.x;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    for (float& value : values) value = fmaf(value, factor, 1);
  }
  float sum = 0;
  for (const float value : values) sum += value;
  if (sum < 0) *never = sum;
}

template <class Work>
double least_seconds(const Work& work) {
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  float least_ms = INFINITY;
  for (int attempt = 0; attempt < 5; ++attempt) {
    float time_ms = INFINITY;
    cudaEventRecord(events[0]);
    work();
    cudaEventRecord(events[1]);
    cudaEventSynchronize(events[1]);
    cudaEventElapsedTime(&time_ms, events[0], events[1]);
    least_ms = std::min(least_ms, time_ms);
  }
  for (cudaEvent_t event : events) cudaEventDestroy(event);
  return least_ms / 1000.0;
}

}  // namespace

bool measure_rates(double& flops_per_s, double& bytes_per_s) {
  char* memory = nullptr;
  if (cudaMalloc(&memory, 2 * copied_bytes) == cudaSuccess) {
    flops_per_s = 2.0 * chains * rounds * blocks * threads / least_seconds([&] {
                    multiply_add<<<blocks, threads>>>(0.5F, reinterpret_cast<float*>(memory));
                  });
    bytes_per_s = 2.0 * copied_bytes / least_seconds([&] {
                    cudaMemcpyAsync(memory, memory + copied_bytes, copied_bytes, cudaMemcpyDeviceToDevice);
                  });
    cudaFree(memory);
  }
  return cudaGetLastError() == cudaSuccess;
}

}  // namespace tune
