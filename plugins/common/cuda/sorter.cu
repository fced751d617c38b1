// Calls CUB's radix sort and scan. Its templates take long to compile, so only this file instantiates them.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/common/host_device.hpp"

namespace common {
namespace {

// A multiple of this many elements keeps each array of the allocation aligned to 256 bytes.
constexpr std::size_t capacity_granularity = 64;

// Neither operand exceeds 2^31 - 1, so the unsigned sum cannot wrap.
struct CappedSum {
  __device__ unsigned operator()(unsigned a, unsigned b) const {
    return min(a + b, unsigned{Sorter::max_count});
  }
};

}  // namespace

void Sorter::reserve(tune::Trial& trial, std::size_t count) {
  if (count <= capacity_) return;
  stream_ = trial.stream();
  capacity_ = round_up(count, capacity_granularity);
  const int max_items = static_cast<int>(std::min<std::size_t>(capacity_, max_count));

  // Given a null workspace, CUB only reports the size that it needs.
  cub::DoubleBuffer<unsigned> none;
  std::size_t sort_bytes = 0;
  std::size_t scan_bytes = 0;
  cub::DeviceRadixSort::SortPairs(nullptr, sort_bytes, none, none, max_items);
  cub::DeviceScan::InclusiveScan(nullptr, scan_bytes, keys(), keys(), CappedSum(), max_items);
  workspace_bytes_ = std::max(sort_bytes, scan_bytes);

  const std::size_t workspace_words = workspace_bytes_ / sizeof(unsigned) + 1;
  unsigned* memory = trial.scratch<unsigned>("sorting", 4 * capacity_ + workspace_words);
  keys_ = {memory, memory + capacity_};
  values_ = {memory + 2 * capacity_, memory + 3 * capacity_};
  workspace_ = memory + 4 * capacity_;
}

void Sorter::sort(std::size_t count, int bits) {
  cub::DoubleBuffer<unsigned> key_buffers(keys_[current_], keys_[1 - current_]);
  cub::DoubleBuffer<unsigned> value_buffers(values_[current_], values_[1 - current_]);
  std::size_t bytes = workspace_bytes_;
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(
      workspace_, bytes, key_buffers, value_buffers, static_cast<int>(count), 0, std::max(bits, 1), stream_);
  if (status != cudaSuccess) throw tune::Invalid("CUB's sort failed");
  current_ ^= key_buffers.selector;
}

void Sorter::inclusive_sum(unsigned* counts, std::size_t count) const {
  std::size_t bytes = workspace_bytes_;
  const cudaError_t status = cub::DeviceScan::InclusiveScan(workspace_, bytes, counts, counts, CappedSum(),
                                                            static_cast<int>(count), stream_);
  if (status != cudaSuccess) throw tune::Invalid("CUB's scan failed");
}

}  // namespace common
