// CUB's templates take long to compile, so they are here once.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "plugins/common/cuda/sorter.hpp"
#include "plugins/common/host_device.hpp"

namespace common {
namespace {

struct CappedSum {
  __device__ unsigned operator()(unsigned a, unsigned b) const {
    return min(a + b, unsigned{Sorter::max_count});
  }
};

}  // namespace

void Sorter::reserve(tune::Trial& trial, std::size_t count) {
  if (count <= room_) return;
  stream_ = trial.stream();
  room_ = round_up<std::size_t>(count, 64);
  const int most = static_cast<int>(std::min<std::size_t>(room_, max_count));
  cub::DoubleBuffer<unsigned> none;
  std::size_t for_scan = 0;
  cub::DeviceRadixSort::SortPairs(nullptr, workspace_bytes_, none, none, most);
  cub::DeviceScan::InclusiveScan(nullptr, for_scan, keys(), keys(), CappedSum(), most);
  workspace_bytes_ = std::max(workspace_bytes_, for_scan);
  unsigned* memory = trial.scratch<unsigned>("sorting", 4 * room_ + workspace_bytes_ / 4 + 1);
  keys_ = {memory, memory + room_};
  values_ = {memory + 2 * room_, memory + 3 * room_};
  workspace_ = memory + 4 * room_;
}

void Sorter::sort(std::size_t count, int bits) {
  cub::DoubleBuffer<unsigned> by(keys_[current_], keys_[1 - current_]);
  cub::DoubleBuffer<unsigned> with(values_[current_], values_[1 - current_]);
  std::size_t bytes = workspace_bytes_;
  if (cub::DeviceRadixSort::SortPairs(workspace_, bytes, by, with, static_cast<int>(count), 0,
                                      std::max(bits, 1), stream_) != cudaSuccess)
    throw tune::Invalid("CUB's sort failed");
  current_ ^= by.selector;
}

void Sorter::running_sum(unsigned* numbers, std::size_t count) const {
  std::size_t bytes = workspace_bytes_;
  if (cub::DeviceScan::InclusiveScan(workspace_, bytes, numbers, numbers, CappedSum(),
                                     static_cast<int>(count), stream_) != cudaSuccess)
    throw tune::Invalid("CUB's scan failed");
}

}  // namespace common
