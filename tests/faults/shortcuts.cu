// The steps of the shortcuts plugin on CUDA. The problem is small, so one thread does each reduction.
#include "tests/faults/shortcuts.hpp"
#include "tests/faults/spin.cuh"

namespace {

constexpr unsigned block_threads = 256;

__global__ void mean_kernel(const float* x, std::size_t n, std::size_t first, float* result) {
  float sum = 0;
  for (std::size_t i = first; i < n; ++i) sum += x[i];
  for (std::size_t i = 0; i < first; ++i) sum += x[i];
  *result = sum / static_cast<float>(n);
}

__global__ void maximum_kernel(const float* x, std::size_t n, float* result) {
  float largest = x[0];
  for (std::size_t i = 1; i < n; ++i) largest = fmaxf(largest, x[i]);
  *result = largest;
}

__global__ void apply_kernel(const float* x, std::size_t n, float factor, const float* statistics,
                             std::uint32_t kept_bits, float* y) {
  const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = factor * __uint_as_float(__float_as_uint(x[i]) & kept_bits) - statistics[0] + statistics[1];
}

__global__ void move_kernel(const float* from, float* to) {
  *to = *from;
}

__global__ void spin_kernel(int microseconds) {
  spin_ns(1000ULL * microseconds);
}

class CudaSteps final : public Steps {
 public:
  explicit CudaSteps(cudaStream_t stream) : stream_(stream) {}

  void mean(const float* x, std::size_t n, std::size_t first, float* result) override {
    mean_kernel<<<1, 1, 0, stream_>>>(x, n, first, result);
  }
  void maximum(const float* x, std::size_t n, float* result) override {
    maximum_kernel<<<1, 1, 0, stream_>>>(x, n, result);
  }
  void apply(const float* x, std::size_t n, float factor, const float* statistics, std::uint32_t kept_bits,
             float* y) override {
    apply_kernel<<<(n - 1) / block_threads + 1, block_threads, 0, stream_>>>(x, n, factor, statistics,
                                                                             kept_bits, y);
  }
  void move_element(const float* from, float* to) override { move_kernel<<<1, 1, 0, stream_>>>(from, to); }
  void copy(const float* from, std::size_t n, float* to) override {
    cudaMemcpyAsync(to, from, n * sizeof(float), cudaMemcpyDefault, stream_);
    cudaStreamSynchronize(stream_);
  }
  void spin(int microseconds) override { spin_kernel<<<1, 1, 0, stream_>>>(microseconds); }

 private:
  cudaStream_t stream_;
};

}  // namespace

std::shared_ptr<Steps> cuda_steps(CUstream_st* stream) {
  return std::make_shared<CudaSteps>(stream);
}
