// Measures the most that the device can do.
#include <algorithm>

#include "harness/worker/backends/cuda/kernels.hpp"

namespace tune {
namespace {

constexpr int chains = 16;
constexpr int rounds = 4096;
constexpr int blocks = 8192;
constexpr int threads = 256;
constexpr int attempts = 5;
constexpr std::size_t copied_bytes = 512 << 20;  // Ten times the largest cache.

// Keeps the FP32 units busy and touches no memory. Each thread advances `chains` independent sums in
// registers, enough to hide the latency of a multiply-add, for `rounds` steps. Threads share nothing, so
// nothing is synchronised. No sum is ever negative; the store to `never` only keeps the compiler from
// dropping the loop.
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
  for (int attempt = 0; attempt < attempts; ++attempt) {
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
    const double computing_s =
        least_seconds([&] { multiply_add<<<blocks, threads>>>(0.5F, reinterpret_cast<float*>(memory)); });
    const double copying_s = least_seconds(
        [&] { cudaMemcpyAsync(memory, memory + copied_bytes, copied_bytes, cudaMemcpyDeviceToDevice); });
    // A multiply-add is two operations, and a copied byte is both read and written.
    flops_per_s = 2.0 * chains * rounds * blocks * threads / computing_s;
    bytes_per_s = 2.0 * copied_bytes / copying_s;
    cudaFree(memory);
  }
  return cudaGetLastError() == cudaSuccess;
}

}  // namespace tune
