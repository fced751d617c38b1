// Chooses each sample's best unit among the search's candidates, and adds the samples up by unit.
//
// The sums are made either by atomic adds in `choose_kernel`, or by a counting sort in four launches:
// `choose_kernel` counts, `allocate_kernel` gives each unit a segment, `scatter_kernel` fills the segments
// and `add_kernel` sums them.
#include "plugins/som/cuda/device.cuh"

namespace som {
namespace {

constexpr int sum_threads = 128;

// The arrays of the counting sort, laid out in the scratch memory. The counters and `sizes` start as zeros.
struct CountingSort {
  static constexpr int counters = 2;

  int* occupied_count;   // How many units have samples.
  int* allocated_count;  // How much of `members` is given out.
  int* sizes;            // By unit: how many samples it has.
  int* starts;           // By unit: where its segment of `members` starts.
  int* ranks;            // By sample: its place in its unit's segment.
  int* members;          // The samples, each unit's together.
  int* occupied;         // The units that have samples.

  __host__ __device__ CountingSort(int* scratch, int units, int samples)
      : occupied_count(scratch),
        allocated_count(occupied_count + 1),
        sizes(allocated_count + 1),
        starts(sizes + units),
        ranks(starts + units),
        members(ranks + samples),
        occupied(members + samples) {}
};

// By a whole warp. Each lane adds its terms in short batches, which loses less accuracy on long rows.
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

// By a whole warp: the candidate nearest to `vector`, or the first of equals. A lone candidate costs no
// distance.
__device__ int best_unit(const Search& search, int sample, const float* vector, const float* codebook) {
  const int lane = threadIdx.x % warp_lanes;
  const int group_count = search.groups_per_sample();
  const int features = search.samples.features;
  const Group* groups = search.groups + std::size_t(sample) * group_count;
  float min_score = INFINITY;
  for (int i = lane; i < group_count; i += warp_lanes) min_score = fminf(min_score, groups[i].min_score);
  const float limit = common::warp_min(min_score) + margin_of(search, sample);

  const auto distance_to = [&](int unit) {
    return squared_distance(vector, codebook + std::size_t(unit) * features, features);
  };
  constexpr float not_computed = -1;
  int best = -1;
  float best_distance = not_computed;
  // Each lane tests one group. Then all lanes together visit the set bits of the groups that passed.
  for (int first = 0; first < group_count; first += warp_lanes) {
    const Group own =
        first + lane < group_count ? groups[first + lane] : Group{.min_score = INFINITY, .candidates = 0};
    const unsigned within_limit = __ballot_sync(whole_warp, own.min_score <= limit);
    for (unsigned owners = within_limit; owners != 0; owners &= owners - 1) {
      const int owner = __ffs(owners) - 1;
      const unsigned candidates = __shfl_sync(whole_warp, own.candidates, owner);
      for (unsigned bits = candidates; bits != 0; bits &= bits - 1) {
        const int unit = (first + owner) * group_units + __ffs(bits) - 1;
        if (unit >= search.units.rows) break;
        // The first candidate is taken unmeasured. Its distance is computed when a second one turns up.
        if (best >= 0 && best_distance < 0) best_distance = distance_to(best);
        float distance = not_computed;
        if (best >= 0) distance = distance_to(unit);
        if (best >= 0 && distance >= best_distance) continue;
        best = unit;
        best_distance = distance;
      }
    }
  }
  return max(best, 0);
}

// Finds each sample's best unit by computing, in single precision, its distance to each candidate. Then it
// either counts the sample for the sort, or adds it to the unit's sum.
//
// Work: a warp owns one sample, and a lane every 32nd of its groups and of its features.
// Memory: `samples` and `codebook` are the original row-major floats, not the packed ones.
// Synchronisation: all lanes of a warp make the same choices, so all reach every shuffle. Warps meet only in
// atomic adds, whose totals later kernels read.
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
  if (sums.sort_scratch != nullptr) {
    const CountingSort sort(sums.sort_scratch, search.units.rows, search.samples.rows);
    if (lane == 0) sort.ranks[sample] = atomicAdd(sort.sizes + unit, 1);
    return;
  }
  if (lane == 0) atomicAdd(sums.counts + unit, 1.0F);
  float* sum = sums.sums + unit * sums_pitch(features);
#pragma unroll 8
  for (int f = lane; f < features; f += warp_lanes) atomicAdd(sum + f, __ldg(vector + f));
}

// Gives each unit that has samples a segment of `members` and an entry in `occupied`, and adds to its count.
// A thread owns one unit. The order of the segments does not matter, so two atomic counters stand in for a
// prefix sum.
__global__ void allocate_kernel(CountingSort sort, int units, float* counts) {
  const int unit = blockIdx.x * blockDim.x + threadIdx.x;
  const int size = unit < units ? sort.sizes[unit] : 0;
  if (size == 0) return;
  sort.starts[unit] = atomicAdd(sort.allocated_count, size);
  sort.occupied[atomicAdd(sort.occupied_count, 1)] = unit;
  counts[unit] += static_cast<float>(size);
}

// Writes each sample's number into its unit's segment. A thread owns one sample. The ranks within a unit are
// distinct, so no two threads write the same place.
__global__ void scatter_kernel(CountingSort sort, const std::int32_t* best_units, int samples) {
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  if (sample >= samples) return;
  const int start = sort.starts[best_units[sample]];
  sort.members[start + sort.ranks[sample]] = sample;
}

// Adds each unit's samples of this chunk to its sum: a segmented reduction. The samples come in any order, so
// they are added in double precision, where the order hardly ever shows in the rounded result.
//
// Work: a block owns one occupied unit (x) and one feature tile (y), and a thread one feature. It loads a
// batch of samples before it adds any, to keep several loads in flight. The host does not know how many units
// are occupied, so spare blocks return.
// Memory: `samples` and `sums` are row-major, so a warp reads consecutive floats.
// Synchronisation: none, since each sum has one owner.
__global__ void __launch_bounds__(feature_tile)
    add_kernel(CountingSort sort, const float* __restrict__ samples, int features, float* sums) {
  constexpr int batch = 16;
  const int f = blockIdx.y * feature_tile + threadIdx.x;
  if (blockIdx.x >= *sort.occupied_count || f >= features) return;
  const int unit = sort.occupied[blockIdx.x];
  const int* members = sort.members + sort.starts[unit];
  const int size = sort.sizes[unit];
  float& sum = sums[unit * sums_pitch(features) + f];
  double total = sum;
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
  const bool sorted = sums.sums != nullptr && sums.sort_scratch != nullptr;
  if (sorted) cudaMemsetAsync(sums.sort_scratch, 0, (CountingSort::counters + units) * sizeof(int), stream);
  const int choose_blocks = ceil_div(count, sum_threads / warp_lanes);
  choose_kernel<<<choose_blocks, sum_threads, 0, stream>>>(search, samples, codebook, best_units, sums);
  if (!sorted) return;

  const CountingSort sort(sums.sort_scratch, units, count);
  allocate_kernel<<<ceil_div(units, sum_threads), sum_threads, 0, stream>>>(sort, units, sums.counts);
  scatter_kernel<<<ceil_div(count, sum_threads), sum_threads, 0, stream>>>(sort, best_units, count);
  const int max_occupied = min(units, count);
  const dim3 add_grid(max_occupied, ceil_div(features, feature_tile));
  add_kernel<<<add_grid, feature_tile, 0, stream>>>(sort, samples, features, sums.sums);
}

}  // namespace som
