// The CUDA variant.
#include "kernel.hpp"

// y = x * x + 1, in a grid-stride loop: a thread owns the elements that are a whole grid apart, so any grid
// covers any n, and a warp accesses consecutive floats. Threads share nothing, and need no synchronisation.
__global__ void square(const float* x, float* y, std::size_t n) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride) y[i] = x[i] * x[i] + 1;
}

void add_cuda_variant(tune::Problem& problem, tune::Input<float> x, tune::Output<float> y) {
  problem.variant("cuda", "stride")
      .parameter("block", {256, 64, 128, 512, 1024})  // The first value is the default.
      .parameter("blocks", {1024, 256, 4096})
      .launch([=](tune::Trial& trial) {
        square<<<trial.parameter("blocks"), trial.parameter("block"), 0, trial.stream()>>>(trial[x], trial[y],
                                                                                           x.count);
      });
}
