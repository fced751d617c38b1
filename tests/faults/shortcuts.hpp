// What the two backends of the shortcuts plugin share. The job is y = factor * x - mean(x) + max(x).
#pragma once

#include <tune/trial.hpp>

#include <memory>

// The steps of the job, on one backend's memory and in its order.
class Steps {
 public:
  virtual ~Steps() = default;

  // The sum starts at element `first`, and wraps around.
  virtual void mean(const float* x, std::size_t n, std::size_t first, float* result) = 0;
  virtual void maximum(const float* x, std::size_t n, float* result) = 0;
  // `statistics` holds the mean and the maximum. Only the `kept_bits` of each x are used.
  virtual void apply(const float* x, std::size_t n, float factor, const float* statistics,
                     std::uint32_t kept_bits, float* y) = 0;
  // A kernel's own access to one element.
  virtual void move_element(const float* from, float* to) = 0;
  // Either side may be the host's. It waits.
  virtual void copy(const float* from, std::size_t n, float* to) = 0;
  virtual void spin(int microseconds) = 0;
};

std::shared_ptr<Steps> cuda_steps(CUstream_st* stream);
