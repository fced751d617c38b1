// Settles each sample's best unit, and adds the samples up by unit.
#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int sum_threads = 128;

// A chunk's samples in the order of their units, by counting.
struct Sorting {
  int* listed;    // How many units have samples.
  int* placed;    // How many samples have a place.
  int* sizes;     // By unit.
  int* starts;    // By unit.
  int* ranks;     // By sample: its place among its unit's.
  int* members;   // The samples, sorted.
  int* occupied;  // The units that have samples.

  __host__ __device__ Sorting(int* memory, int units, int samples)
      : listed(memory),
        placed(listed + 1),
        sizes(placed + 1),
        starts(sizes + units),
        ranks(starts + units),
        members(ranks + samples),
        occupied(members + samples) {}
};

// In short sums, so that long rows lose no accuracy.
__device__ float squared_distance(const float* __restrict__ a, const float* __restrict__ b, int features) {
  constexpr int batch = 8;
  float total = 0;
  for (int start = threadIdx.x % warp_lanes; start < features; start += batch * warp_lanes) {
    float sum = 0;
#pragma unroll
    for (int f = start; f < start + batch * warp_lanes; f += warp_lanes) {
      const float difference = f < features ? a[f] - b[f] : 0;
      sum += difference * difference;
    }
    total += sum;
  }
  return warp_sum(total);
}

// The first of equals. A unit without a rival costs no distance.
__device__ int best_unit(const Search& search, int sample, const float* vector, const float* codebook) {
  const int lane = threadIdx.x % warp_lanes;
  const int count = search.groups_each();
  const int features = search.samples.features;
  const Group* groups = search.groups + std::size_t(sample) * count;
  float limit = INFINITY;
  for (int i = lane; i < count; i += warp_lanes) limit = fminf(limit, groups[i].least);
  limit = common::warp_min(limit) + window_of(search, sample);

  const auto distance_to = [&](int unit) {
    return squared_distance(vector, codebook + std::size_t(unit) * features, features);
  };
  int best = -1;
  float least = -1;
  for (int first = 0; first < count; first += warp_lanes) {
    const Group own = first + lane < count ? groups[first + lane] : Group{INFINITY, 0};
    for (unsigned near = __ballot_sync(whole_warp, own.least <= limit); near != 0; near &= near - 1) {
      const int group = __ffs(near) - 1;
      for (unsigned close = __shfl_sync(whole_warp, own.close, group); close != 0; close &= close - 1) {
        const int unit = (first + group) * group_units + __ffs(close) - 1;
        if (unit >= search.units.rows) break;
        if (best >= 0 && least < 0) least = distance_to(best);
        const float distance = best >= 0 ? distance_to(unit) : -1;
        if (best >= 0 && distance >= least) continue;
        best = unit;
        least = distance;
      }
    }
  }
  return max(best, 0);
}

// A warp for each sample.
__global__ void __launch_bounds__(sum_threads)
    choose_kernel(Search search, const float* __restrict__ samples, const float* __restrict__ codebook,
                  std::int32_t* best_units, Sums sums) {
  const int sample = (blockIdx.x * sum_threads + threadIdx.x) / warp_lanes;
  const int lane = threadIdx.x % warp_lanes;
  if (sample >= search.samples.rows) return;
  const int features = search.samples.features;
  const float* vector = samples + std::size_t(sample) * features;
  const int unit = best_unit(search, sample, vector, codebook);
  if (lane == 0) best_units[sample] = unit;
  if (sums.sums == nullptr) return;
  if (sums.sorting != nullptr) {
    const Sorting sorting(sums.sorting, search.units.rows, search.samples.rows);
    if (lane == 0) sorting.ranks[sample] = atomicAdd(sorting.sizes + unit, 1);
    return;
  }
  if (lane == 0) atomicAdd(sums.counts + unit, 1.0F);
  float* sum = sums.sums + unit * sums_pitch(features);
#pragma unroll 8
  for (int f = lane; f < features; f += warp_lanes) atomicAdd(sum + f, __ldg(vector + f));
}

__global__ void reserve_kernel(Sorting sorting, int units, float* counts) {
  const int unit = blockIdx.x * blockDim.x + threadIdx.x;
  const int size = unit < units ? sorting.sizes[unit] : 0;
  if (size == 0) return;
  sorting.starts[unit] = atomicAdd(sorting.placed, size);
  sorting.occupied[atomicAdd(sorting.listed, 1)] = unit;
  counts[unit] += static_cast<float>(size);
}

__global__ void place_kernel(Sorting sorting, const std::int32_t* best_units, int samples) {
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  if (sample < samples) sorting.members[sorting.starts[best_units[sample]] + sorting.ranks[sample]] = sample;
}

// A block for each unit and slab. The samples come in any order, which double precision hides.
__global__ void __launch_bounds__(slab_features)
    add_kernel(Sorting sorting, const float* __restrict__ samples, int features, float* sums) {
  const int f = blockIdx.y * slab_features + threadIdx.x;
  if (blockIdx.x >= *sorting.listed || f >= features) return;
  const int unit = sorting.occupied[blockIdx.x];
  const int* members = sorting.members + sorting.starts[unit];
  const int size = sorting.sizes[unit];
  float& sum = sums[unit * sums_pitch(features) + f];
  double total = sum;
  constexpr int batch = 16;
  for (int first = 0; first < size; first += batch) {
    float values[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      values[i] = first + i < size ? samples[std::size_t(members[first + i]) * features + f] : 0;
#pragma unroll
    for (int i = 0; i < batch && first + i < size; ++i) total += values[i];
  }
  sum = static_cast<float>(total);
}

}  // namespace

void choose_and_add(const Search& search, const float* samples, const float* codebook,
                    std::int32_t* best_units, const Sums& sums, cudaStream_t stream) {
  using common::ceil_div;
  const int count = search.samples.rows;
  const int units = search.units.rows;
  const int features = search.samples.features;
  const bool sorted = sums.sums != nullptr && sums.sorting != nullptr;
  if (sorted) cudaMemsetAsync(sums.sorting, 0, (2 + units) * sizeof(int), stream);
  choose_kernel<<<ceil_div(count, sum_threads / warp_lanes), sum_threads, 0, stream>>>(
      search, samples, codebook, best_units, sums);
  if (!sorted) return;
  const Sorting sorting(sums.sorting, units, count);
  reserve_kernel<<<ceil_div(units, sum_threads), sum_threads, 0, stream>>>(sorting, units, sums.counts);
  place_kernel<<<ceil_div(count, sum_threads), sum_threads, 0, stream>>>(sorting, best_units, count);
  add_kernel<<<dim3(min(units, count), ceil_div(features, slab_features)), slab_features, 0, stream>>>(
      sorting, samples, features, sums.sums);
}

}  // namespace som
