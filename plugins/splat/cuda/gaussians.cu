// The steps with a thread for each Gaussian.
#include "plugins/splat/algorithm/projection.hpp"
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

constexpr int block = 128;
constexpr int splat_words = sizeof(Splat) / sizeof(float);

// Splats leave through shared memory, so that a warp writes whole lines.
__global__ void __launch_bounds__(block)
    project_kernel(Model model, Camera camera, Splat* splats, unsigned* keys, unsigned* values) {
  __shared__ float staged[block * splat_words];
  const int first = blockIdx.x * block;
  const int gaussian = first + threadIdx.x;
  if (gaussian < model.gaussians) {
    reinterpret_cast<Splat*>(staged)[threadIdx.x] = project(model, camera, gaussian);
    keys[gaussian] = __float_as_uint(camera.depth_of(model, gaussian));
    values[gaussian] = gaussian;
  }
  __syncthreads();
  for (int i = threadIdx.x; i < min(block, model.gaussians - first) * splat_words; i += block)
    reinterpret_cast<float*>(splats + first)[i] = staged[i];
}

template <class Sink>
__global__ void __launch_bounds__(block) project_back_kernel(Camera camera, const Splat* __restrict__ splats,
                                                             const float* __restrict__ sums, Sink sink) {
  const int gaussian = blockIdx.x * block + threadIdx.x;
  if (gaussian >= sink.model.gaussians) return;
  const Splat splat = splats[gaussian];
  float own[sum_count];
  for (int i = 0; i < sum_count; ++i) own[i] = sums[std::size_t{sum_count} * gaussian + i];
  project_back(sink.model, camera, gaussian, splat, own, sink);
}

}  // namespace

void project_gaussians(const Model& model, const Camera& camera, Splat* splats, unsigned* keys,
                       unsigned* values, cudaStream_t stream) {
  project_kernel<<<common::ceil_div(model.gaussians, block), block, 0, stream>>>(model, camera, splats, keys,
                                                                                 values);
}

void project_gaussians_back(const Camera& camera, const Splat* splats, const float* sums, const Store& sink,
                            cudaStream_t stream) {
  project_back_kernel<<<common::ceil_div(sink.model.gaussians, block), block, 0, stream>>>(camera, splats,
                                                                                           sums, sink);
}

void project_gaussians_back(const Camera& camera, const Splat* splats, const float* sums, const Adam& sink,
                            cudaStream_t stream) {
  project_back_kernel<<<common::ceil_div(sink.model.gaussians, block), block, 0, stream>>>(camera, splats,
                                                                                           sums, sink);
}

}  // namespace splat
