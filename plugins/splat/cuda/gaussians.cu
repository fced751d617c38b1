// The kernels with a thread for each Gaussian: projection and its backward pass.
#include "plugins/splat/algorithm/projection.hpp"
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

constexpr int gaussians_per_block = 128;
constexpr int floats_per_splat = sizeof(Splat) / sizeof(float);

// Projects each Gaussian (see projection.hpp), and writes the (depth, index) pair that sorts it.
//
// - Work: a block owns 128 consecutive Gaussians, and a thread one of them.
// - Memory: the model is a structure of arrays, so its loads coalesce. Splats are an array of structures,
//   which later kernels gather; they leave through shared memory, so that those stores coalesce too. A
//   positive float orders as its bits do, and Gaussians of other depths are not drawn.
// - Synchronisation: one barrier, between filling the shared array and copying it out. No thread returns
//   before it.
__global__ void __launch_bounds__(gaussians_per_block)
    project_kernel(Model model, Camera camera, Splat* splats, unsigned* keys, unsigned* values) {
  __shared__ float staged[gaussians_per_block * floats_per_splat];
  const int first = blockIdx.x * gaussians_per_block;
  const int gaussian = first + threadIdx.x;
  if (gaussian < model.gaussians) {
    reinterpret_cast<Splat*>(staged)[threadIdx.x] = project(model, camera, gaussian);
    keys[gaussian] = __float_as_uint(camera.depth_of(model, gaussian));
    values[gaussian] = gaussian;
  }
  __syncthreads();
  const int staged_floats = min(gaussians_per_block, model.gaussians - first) * floats_per_splat;
  for (int i = threadIdx.x; i < staged_floats; i += gaussians_per_block)
    reinterpret_cast<float*>(splats + first)[i] = staged[i];
}

// Turns each splat's sums into its Gaussian's gradient (see projection.hpp).
//
// - Sink: StoreGradient writes the gradient out, and Adam updates the model with it in place.
// - Work: a thread owns one Gaussian. Blocks and warps share nothing.
// - Memory: `sums` is [Gaussian][sum_count]. Gradients and Adam's moments are laid out as the model.
// - Synchronisation: none; a thread reads and writes only its own Gaussian's values.
template <class Sink>
__global__ void __launch_bounds__(gaussians_per_block)
    project_backward_kernel(Camera camera, const Splat* __restrict__ splats, const float* __restrict__ sums,
                            Sink sink) {
  const int gaussian = blockIdx.x * gaussians_per_block + threadIdx.x;
  if (gaussian >= sink.model.gaussians) return;
  const Splat splat = splats[gaussian];
  float own_sums[sum_count];
  for (int i = 0; i < sum_count; ++i) own_sums[i] = sums[std::size_t{sum_count} * gaussian + i];
  project_backward(sink.model, camera, gaussian, splat, own_sums, sink);
}

int blocks_for(const Model& model) {
  return common::ceil_div(model.gaussians, gaussians_per_block);
}

}  // namespace

void project_gaussians(const Model& model, const Camera& camera, Splat* splats, unsigned* keys,
                       unsigned* values, cudaStream_t stream) {
  project_kernel<<<blocks_for(model), gaussians_per_block, 0, stream>>>(model, camera, splats, keys, values);
}

void project_gaussians_backward(const Camera& camera, const Splat* splats, const float* sums,
                                const StoreGradient& sink, cudaStream_t stream) {
  project_backward_kernel<<<blocks_for(sink.model), gaussians_per_block, 0, stream>>>(camera, splats, sums,
                                                                                      sink);
}

void project_gaussians_backward(const Camera& camera, const Splat* splats, const float* sums,
                                const Adam& sink, cudaStream_t stream) {
  project_backward_kernel<<<blocks_for(sink.model), gaussians_per_block, 0, stream>>>(camera, splats, sums,
                                                                                      sink);
}

}  // namespace splat
