// Sorts and scans on the device, with CUB, in the harness's scratch memory.
#pragma once

#include <cuda_runtime_api.h>
#include <tune/trial.hpp>

#include <array>

namespace common {

// Owns two buffers of (key, value) pairs, between which the radix sort alternates, and CUB's workspace. All
// work is queued on the stream of the trial that reserve() was given.
class Sorter {
 public:
  static constexpr unsigned max_count = INT32_MAX;  // CUB counts items in an int.

  // Makes room for `count` pairs. If it has to grow, what it held is lost.
  void reserve(tune::Trial& trial, std::size_t count);

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  // To fill before a sort, and to read after it.
  [[nodiscard]] unsigned* keys() const { return keys_.at(current_); }
  [[nodiscard]] unsigned* values() const { return values_.at(current_); }

  // Sorts the first `count` pairs by the low `bits` of their keys. It is stable.
  void sort(std::size_t count, int bits);
  // A prefix sum in place, of at most capacity() values. The sums saturate at max_count.
  void inclusive_sum(unsigned* counts, std::size_t count) const;

 private:
  cudaStream_t stream_ = nullptr;
  std::size_t capacity_ = 0;
  std::array<unsigned*, 2> keys_{};
  std::array<unsigned*, 2> values_{};
  int current_ = 0;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace common
