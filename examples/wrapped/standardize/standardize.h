// Shifts and scales values to a mean of 0 and a variance of 1, on the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

namespace standardize {

class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Starts behind what is in stream(), and has ended when that stream has.
  void run(const float* in, float* out, std::size_t count);
  cudaStream_t stream() const { return main_; }

 private:
  // The n-th allocation of a run reuses the n-th block of the last.
  double* allocate(std::size_t count);

  cudaStream_t main_ = nullptr;
  cudaStream_t side_ = nullptr;
  cudaEvent_t handover_ = nullptr;
  std::vector<std::pair<double*, std::size_t>> pool_;
  std::size_t used_ = 0;
};

}  // namespace standardize
