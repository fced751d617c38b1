// Builds and searches the spatial index of spatial_index.hpp.
//
// A leaf has 32 points and a branch 32 leaves, so that a warp loads a leaf, or tests a branch's boxes, in one
// step. The host queues bounds_kernel, key_kernel, a sort by key, fill_kernel, and then search_kernel.
#include "plugins/registration/cuda/top_k.cuh"

namespace registration {
namespace {

constexpr int leaf_size = warp_lanes;
constexpr int union_block = warp_lanes * warp_lanes;  // The threads that block_union() needs.
static_assert(leaves_per_branch == warp_lanes);

// A self-search starts with a warp's own leaf, and this many on each side of it.
constexpr int seed_leaves = 2;

// The union of all lanes' boxes, in every lane.
__device__ Box warp_union(Box box) {
  for (int offset = warp_lanes / 2; offset > 0; offset /= 2) {
    const auto exchange = [&](const Point& own) {
      return Point{.x = __shfl_xor_sync(whole_warp, own.x, offset),
                   .y = __shfl_xor_sync(whole_warp, own.y, offset),
                   .z = __shfl_xor_sync(whole_warp, own.z, offset),
                   .index = 0};
    };
    box.include({.low = exchange(box.low), .high = exchange(box.high)});
  }
  return box;
}

// The union of the boxes of a block's 32 warps, in the first warp. Every thread must call it, and only once,
// since no barrier guards the shared array against a second use.
__device__ Box block_union(const Box& of_warp) {
  __shared__ Point corners[2][warp_lanes];
  if (threadIdx.x % warp_lanes == 0) {
    corners[0][threadIdx.x / warp_lanes] = of_warp.low;
    corners[1][threadIdx.x / warp_lanes] = of_warp.high;
  }
  __syncthreads();
  if (threadIdx.x < warp_lanes)
    return warp_union({.low = corners[0][threadIdx.x], .high = corners[1][threadIdx.x]});
  return of_warp;
}

// Finds each cloud's bounding box, by a reduction over thread, warp and block.
//
// - Work: a block owns a cloud, and a thread every 1024th of its points.
// - Memory: the warps' boxes meet in shared memory. `bounds` has a box for each cloud.
// - Synchronisation: shuffles within a warp, and the one barrier of block_union().
__global__ void __launch_bounds__(union_block) bounds_kernel(Clouds clouds, Box* bounds) {
  Box box;
  for (int i = threadIdx.x; i < clouds.points; i += blockDim.x) {
    const Point point = point_of(clouds, blockIdx.x, i);
    box.include({point, point});
  }
  box = block_union(warp_union(box));
  if (threadIdx.x == 0) bounds[blockIdx.x] = box;
}

// Writes the (key, index) pair that sorts each point. The cloud's number stands above the Hilbert key, so
// that one sort orders all clouds and keeps them apart.
//
// - Work: a thread owns one point of the cloud blockIdx.y.
// - Memory: `keys` and `values` are [cloud][point].
// - Synchronisation: none; a thread writes only its own pair.
__global__ void key_kernel(Clouds clouds, int bits, const Box* bounds, unsigned* keys, unsigned* values) {
  const unsigned cloud = blockIdx.y;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= clouds.points) return;
  const unsigned cloud_prefix = cloud << (3 * bits);
  keys[cloud * clouds.points + i] =
      cloud_prefix | hilbert_key(point_of(clouds, cloud, i), bounds[cloud], bits);
  values[cloud * clouds.points + i] = i;
}

// Gathers the points in their sorted `order`, and finds the boxes of leaves and branches.
//
// - Work: a block owns a branch of the cloud blockIdx.y, a warp one of its leaves, and a thread one point.
// - Memory: `order` is [cloud][position]. See Index for the output.
// - Synchronisation: shuffles for a leaf's box, and the one barrier of block_union() for the branch's.
//   Threads past the cloud's end take part with an empty box.
__global__ void __launch_bounds__(union_block)
    fill_kernel(Clouds clouds, const unsigned* order, Index index) {
  const int cloud = blockIdx.y;
  const int position = blockIdx.x * blockDim.x + threadIdx.x;
  const int leaf = position / leaf_size;
  const bool in_cloud = position < clouds.points;
  const Point point =
      in_cloud ? point_of(clouds, cloud, order[cloud * clouds.points + position]) : padding_point();
  if (leaf < index.leaves) index.points_of(cloud)[position] = point;

  const Box leaf_box = warp_union(in_cloud ? Box{point, point} : Box());
  if (leaf < index.leaves && position % leaf_size == 0) index.boxes_of(cloud)[leaf] = leaf_box;

  const Box branch_box = block_union(leaf_box);
  if (threadIdx.x == 0) index.boxes_of(cloud)[index.leaves + blockIdx.x] = branch_box;
}

// Exact k nearest neighbours by branch and bound. A warp traverses the hierarchy as one packet: it skips a
// box that is no nearer than the k-th neighbour so far, for every one of its queries.
//
// - Capacity: that of TopK. It is 1 unless this is a self-search.
// - Work: a warp owns one leaf of `order`, the queries' index, so its 32 queries lie close together. A lane
//   owns one of them, and also tests one of 32 boxes or loads one of a leaf's points for the warp. Blocks
//   only group warps.
// - Memory: the lists are in registers. Each warp stages the leaf that it visits in its own 32 points of
//   shared memory.
// - Synchronisation: warps share nothing, so a __syncwarp before and after staging suffices, and a warp may
//   return early. Votes decide every step of the traversal, so the lanes stay together; those past the last
//   query repeat it, and write nothing. In a warm start a lane reads its last result before it overwrites it.
template <int Capacity>
__global__ void __launch_bounds__(max_block) search_kernel(Search search, Index order, Index targets) {
  __shared__ Point all_staged[max_block];
  const int cloud = blockIdx.y;
  const int position = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = position % warp_lanes;
  const int own_leaf = position / leaf_size;
  if (own_leaf >= order.leaves) return;
  // ICP moves the queries after their index is built, so it gives only their order.
  const int query_index = order.points_of(cloud)[min(position, search.queries.points - 1)].index;
  const Point query = point_of(search.queries, cloud, query_index);
  const Box query_bounds = warp_union({query, query});
  const Box* boxes = targets.boxes_of(cloud);
  Point* const staged = all_staged + threadIdx.x - lane;
  TopK<Capacity> nearest;
  nearest.clear(search.k);

  const auto visit = [&](int leaf) {
    const Point point = targets.points_of(cloud)[leaf * leaf_size + lane];
    const bool may_improve = boxes[leaf].squared_distance({query, query}) < nearest.threshold();
    if (!__any_sync(whole_warp, may_improve)) return;
    __syncwarp();  // All lanes have read the previous leaf.
    staged[lane] = point;
    __syncwarp();  // All lanes have written this one.
    const auto distance = [&](int i) { return query.squared_distance(staged[i]); };
    nearest.consider(distance, distance, [&](int i) { return staged[i].index; });
  };
  // A bit for each of the first 32 of `count` boxes that may hold a nearer target for some query of the warp.
  const auto cull = [&](const Box* candidates, int count) {
    const float threshold = common::warp_max(nearest.threshold());
    return __ballot_sync(whole_warp,
                         lane < count && candidates[lane].squared_distance(query_bounds) < threshold);
  };

  // Seed the lists with targets that are likely near, since tight thresholds rule out the most.
  if (search.is_self_search()) {
#pragma unroll 1
    for (int step = 0; step <= 2 * seed_leaves; ++step) {
      const int offset = step % 2 == 0 ? step / 2 : -1 - step / 2;  // 0, -1, 1, -2, 2.
      const int leaf = own_leaf + offset;
      if (leaf >= 0 && leaf < targets.leaves) visit(leaf);
    }
  } else {
    const Point guess = first_guess(search, cloud, query);
    nearest.insert(fminf(query.squared_distance(guess), search.max_squared_distance), guess.index);
  }

  // Cull 32 branches at a time, then the leaves of each that is left, and visit the leaves that are left.
  for (int first_branch = 0; first_branch < targets.branches(); first_branch += warp_lanes) {
    unsigned branches = cull(boxes + targets.leaves + first_branch, targets.branches() - first_branch);
    for (; branches != 0; branches = common::without_lowest_bit(branches)) {
      const int first_leaf = (first_branch + __ffs(branches) - 1) * leaves_per_branch;
      unsigned leaves = cull(boxes + first_leaf, targets.leaves - first_leaf);
      for (; leaves != 0; leaves = common::without_lowest_bit(leaves)) {
        const int leaf = first_leaf + __ffs(leaves) - 1;
        const bool was_seed = search.is_self_search() && abs(leaf - own_leaf) <= seed_leaves;
        if (!was_seed) visit(leaf);
      }
    }
  }
  if (position < search.queries.points) nearest.write(search.k, search.result(cloud, query.index));
}

}  // namespace

void write_hilbert_keys(const Clouds& clouds, int bits, Box* bounds, unsigned* keys, unsigned* values,
                        cudaStream_t stream) {
  bounds_kernel<<<clouds.count, union_block, 0, stream>>>(clouds, bounds);
  const dim3 grid(common::ceil_div(clouds.points, max_block), clouds.count);
  key_kernel<<<grid, max_block, 0, stream>>>(clouds, bits, bounds, keys, values);
}

void fill_index(const Clouds& clouds, const unsigned* order, const Index& index, cudaStream_t stream) {
  const dim3 grid(index.branches(), clouds.count);
  fill_kernel<<<grid, union_block, 0, stream>>>(clouds, order, index);
}

void search_index(const Search& search, const Index& queries, const Index& targets, int block,
                  cudaStream_t stream) {
  const dim3 grid(common::ceil_div(search.queries.points, block), search.queries.count);
  dispatch_capacity(search.k, [&](auto capacity) {
    search_kernel<capacity()><<<grid, block, 0, stream>>>(search, queries, targets);
  });
}

}  // namespace registration
