// The CUDA half of the blame plugin. All kinds but `victim` give the right output every time, and the faulty
// ones are the fastest.
#include <memory>

#include "tests/faults/blame.hpp"
#include "tests/faults/spin.cuh"

namespace {

constexpr unsigned warp_threads = 32;

__device__ float device_factor = 2;

// A block is one warp. Each thread doubles its neighbour's element, which it gets through shared memory.
__global__ void twice(const float* x, float* y, std::size_t n, bool has_barrier, bool uses_factor,
                      int wait_us) {
  __shared__ volatile float staged[warp_threads];
  const std::size_t first = std::size_t{blockIdx.x} * warp_threads;
  const unsigned neighbour = threadIdx.x ^ 1U;
  staged[threadIdx.x] = x[min(first + threadIdx.x, n - 1)];
  if (has_barrier) __syncthreads();
  const float value = staged[neighbour];
  if (first + neighbour < n) y[first + neighbour] = (uses_factor ? device_factor : 2) * value;
  spin_ns(1000ULL * wait_us);
}

__global__ void spoil_factor() {
  device_factor = 3;
}

__global__ void copy_one(const float* from, float* to) {
  *to = *from;
}

}  // namespace

void add_cuda_kinds(tune::Problem& problem, tune::Input<float> x, tune::Output<float> y) {
  problem.variant("cuda", "blame")
      .parameter("kind", {"sound", "damages", "bystander", "victim", "races_in_a_warp", "reads_unwritten",
                          "probes_the_api"})
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto kind = setup.parameter<std::string>("kind");
        float* allocated = nullptr;
        cudaMalloc(&allocated, 2 * sizeof(float));
        const std::shared_ptr<float> unwritten(allocated, cudaFree);
        if (kind == "probes_the_api") {
          cudaSetDevice(-1);
          cudaGetLastError();
        }
        return [=](tune::Trial& trial) {
          const int wait_us = kind == "sound" || kind == "bystander" ? 300 : 0;
          twice<<<(y.count - 1) / warp_threads + 1, warp_threads, 0, trial.stream()>>>(
              trial[x], trial[y], y.count, kind != "races_in_a_warp", kind == "victim", wait_us);
          if (kind == "damages") spoil_factor<<<1, 1, 0, trial.stream()>>>();
          if (kind == "reads_unwritten")
            copy_one<<<1, 1, 0, trial.stream()>>>(unwritten.get(), unwritten.get() + 1);
        };
      });
}
