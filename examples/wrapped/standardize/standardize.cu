// Three kernels: partial sums, on two streams at once; the mean and the scale; and their application.
#include "standardize.h"

#ifndef BLOCK_SIZE
#define BLOCK_SIZE 256
#endif

namespace standardize {
namespace {

constexpr int parts = 512;

// A tree reduction in shared memory. It halves the block, so it is right only if BLOCK_SIZE is a power of
// two. A barrier follows each level, and the last one lets every thread read the total before the next call
// overwrites it.
__device__ double block_sum(double own) {
  __shared__ double sums[BLOCK_SIZE];
  sums[threadIdx.x] = own;
  __syncthreads();
  for (int half = BLOCK_SIZE / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  const double total = sums[0];
  __syncthreads();
  return total;
}

// Sums the values, or their squares, in `parts` blocks. A thread owns the values that are a whole grid apart,
// and a block writes one partial sum.
__global__ void partial_sums(const float* in, std::size_t count, bool squares, double* partial) {
  double own = 0;
  for (std::size_t i = blockIdx.x * BLOCK_SIZE + threadIdx.x; i < count; i += parts * BLOCK_SIZE)
    own += squares ? in[i] * in[i] : in[i];
  const double total = block_sum(own);
  if (threadIdx.x == 0) partial[blockIdx.x] = total;
}

// One block adds up the partial sums, and writes the mean and the inverse of the standard deviation. `run`
// orders it after both streams' partial sums by an event.
__global__ void find_moments(const double* sums, const double* squares, std::size_t count, double* moments) {
  double sum = 0;
  double square = 0;
  for (int i = threadIdx.x; i < parts; i += BLOCK_SIZE) {
    sum += sums[i];
    square += squares[i];
  }
  const double mean = block_sum(sum) / count;
  const double variance = block_sum(square) / count - mean * mean;
  if (threadIdx.x != 0) return;
  moments[0] = mean;
  moments[1] = rsqrt(variance + 1e-12);
}

// Shifts and scales the values. A thread owns one, and shares nothing.
__global__ void apply(const float* in, const double* moments, std::size_t count, float* out) {
  const std::size_t i = std::size_t{blockIdx.x} * BLOCK_SIZE + threadIdx.x;
  if (i < count) out[i] = (in[i] - static_cast<float>(moments[0])) * static_cast<float>(moments[1]);
}

}  // namespace

Context::Context() {
  cudaStreamCreateWithFlags(&main_, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&handover_, cudaEventDisableTiming);
}

Context::~Context() {
  for (const auto& block : pool_) cudaFree(block.first);
  cudaEventDestroy(handover_);
  cudaStreamDestroy(side_);
  cudaStreamDestroy(main_);
}

double* Context::allocate(std::size_t count) {
  if (used_ == pool_.size()) pool_.emplace_back(nullptr, 0);
  auto& [block, size] = pool_[used_++];
  if (size < count) {
    cudaFree(block);
    size = cudaMalloc(&block, count * sizeof(double)) == cudaSuccess ? count : 0;
  }
  return block;
}

void Context::run(const float* in, float* out, std::size_t count) {
  used_ = 0;
  double* sums = allocate(parts);
  double* squares = allocate(parts);
  double* moments = allocate(2);
  cudaEventRecord(handover_, main_);
  cudaStreamWaitEvent(side_, handover_);
  partial_sums<<<parts, BLOCK_SIZE, 0, main_>>>(in, count, false, sums);
  partial_sums<<<parts, BLOCK_SIZE, 0, side_>>>(in, count, true, squares);
  cudaEventRecord(handover_, side_);
  cudaStreamWaitEvent(main_, handover_);
  find_moments<<<1, BLOCK_SIZE, 0, main_>>>(sums, squares, count, moments);
  apply<<<(count + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE, 0, main_>>>(in, moments, count, out);
}

}  // namespace standardize
