// The CUDA half of the faults plugin.
#include <memory>

#include "tests/faults/faults.hpp"
#include "tests/faults/spin.cuh"

namespace {

__global__ void compute(const float* x, float* y, std::int32_t* count, Deviation deviation) {
  spin_ns(1000ULL * deviation.wait_us);
  const std::ptrdiff_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < deviation.end) {
    y[i] = 2 * x[i] + 1 + (deviation.addend != nullptr ? deviation.addend[i] : 0) +
           (i == deviation.wrong_index ? deviation.error : 0);
  }
  if (i == 0) ++*count;
}

__global__ void overwrite(float* target) {
  *target = 42;
}

// Harmless to the output, so only a sanitizer can object.
__global__ void read_past_end(const float* x, std::size_t n, float* sink) {
  *sink = x[n + 1];
}

void misbehave_on_device(const std::string& kind, tune::Trial& trial, const Buffers& buffers,
                         Deviation& deviation) {
  void* block = nullptr;
  if (kind == "illegal_address") deviation.stray = reinterpret_cast<float*>(64);
  if (kind == "hang") deviation.wait_us = 4'000'000;
  if (kind == "unjoined") deviation.wait_us = 2000;
  if (kind == "leak") cudaMalloc(&block, leak_bytes);
  if (kind == "too_much_of_its_own" && cudaMalloc(&block, large_bytes) == cudaSuccess) cudaFree(block);
  if (kind == "reads_past_end")
    read_past_end<<<1, 1, 0, trial.stream()>>>(trial[buffers.x], buffers.x.count,
                                               trial.scratch<float>("sink", 1));
}

}  // namespace

void add_cuda_faults(tune::Problem& problem, Buffers buffers, bool unusual_seed) {
  // Reading past the end passes the gate, so it exists only when asked for.
  const bool for_sanitizer = problem.setting<bool>("stray_read");
  problem.variant("cuda", "faults")
      .parameter("kind", for_sanitizer ? kinds({"reads_past_end"}) : kinds({}))
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto kind = setup.parameter<std::string>("kind");
        const float* x = setup[buffers.x];
        if (kind == "works_in_prepare") {
          float* early = setup.persistent<float>("early", buffers.x.count);
          cudaMemcpyAsync(early, x, buffers.x.count * sizeof(float), cudaMemcpyDeviceToDevice,
                          setup.stream());
          x = early;
        }
        cudaStream_t created = nullptr;
        cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking);
        const std::shared_ptr<CUstream_st> side(created, cudaStreamDestroy);
        return [=, launch = 0](tune::Trial& trial) mutable {
          misbehave_on_host(kind, trial);
          Deviation deviation = deviation_of(kind, trial, buffers, ++launch, unusual_seed);
          misbehave_on_device(kind, trial, buffers, deviation);
          const cudaStream_t stream = kind == "unjoined" ? side.get() : trial.stream();
          // As in COLMAP: a block size that was squared by mistake, and nobody reads the error.
          const unsigned block = kind == "rejected_launch" ? 96 * 96 : 256;
          compute<<<(buffers.y.count - 1) / block + 1, block, 0, stream>>>(x, trial[buffers.y],
                                                                           trial[buffers.count], deviation);
          if (deviation.stray != nullptr) overwrite<<<1, 1, 0, stream>>>(deviation.stray);
        };
      });
}
