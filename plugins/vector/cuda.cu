// The CUDA variant of the vector plugin.
#include "plugins/vector/cuda.hpp"

using PerThread = tune::Domain<1, 2, 4, 8>;

// y = factor * x. A block owns `Count` * blockDim.x consecutive elements. A thread owns `Count` of them,
// blockDim.x apart, so that a warp always accesses consecutive floats. Threads share nothing, and need no
// synchronisation.
template <int Count>
__global__ void scale(float factor, const float* __restrict__ x, float* __restrict__ y, std::size_t n) {
  std::size_t i = std::size_t{blockIdx.x} * blockDim.x * Count + threadIdx.x;
#pragma unroll
  for (int k = 0; k < Count; ++k, i += blockDim.x) {
    if (i < n) y[i] = factor * x[i];
  }
}

void add_cuda_variant(tune::Problem& problem, float factor, tune::Input<float> x, tune::Output<float> y) {
  problem.variant("cuda", "scale")
      .parameter("block", {256, 32, 64, 96, 128, 160, 192, 224, 320, 384, 448, 512, 640, 768, 896, 1024})
      .parameter("per_thread", PerThread{})
      .launch([=](tune::Trial& trial) {
        const unsigned block = trial.parameter("block");
        trial.dispatch("per_thread", PerThread{}, [&](auto count) {
          const unsigned blocks = (x.count - 1) / (block * count()) + 1;
          scale<count()><<<blocks, block, 0, trial.stream()>>>(factor, trial[x], trial[y], x.count);
        });
      });
}
