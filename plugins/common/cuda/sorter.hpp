// Sorts and scans on the device, with CUB, in the harness's scratch memory.
#pragma once

#include <cuda_runtime_api.h>
#include <tune/trial.hpp>

#include <array>

namespace common {

class Sorter {
 public:
  static constexpr unsigned max_count = INT32_MAX;

  // Makes room for `count` pairs. If it has to grow, what it held is lost.
  void reserve(tune::Trial& trial, std::size_t count);

  [[nodiscard]] std::size_t room() const { return room_; }

  // To fill before a sort, and to read after it.
  [[nodiscard]] unsigned* keys() const { return keys_.at(current_); }
  [[nodiscard]] unsigned* values() const { return values_.at(current_); }

  // Stable, by the keys' low `bits`.
  void sort(std::size_t count, int bits);
  // In place, for no more numbers than there is room for pairs. The sums stop at max_count.
  void running_sum(unsigned* numbers, std::size_t count) const;

 private:
  cudaStream_t stream_ = nullptr;
  std::size_t room_ = 0;
  std::array<unsigned*, 2> keys_{};
  std::array<unsigned*, 2> values_{};
  int current_ = 0;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace common
