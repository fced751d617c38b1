// Builds and searches the spatial index. A warp has 32 queries that lie close together.
#include "plugins/registration/cuda/nearest.cuh"

namespace registration {
namespace {

constexpr int first_leaves = 2;  // On each side of a warp's own.

__device__ Box warp_union(Box box) {
  for (int offset = warp_lanes / 2; offset > 0; offset /= 2) {
    const auto other = [&](const Point& own) {
      return Point{__shfl_xor_sync(whole_warp, own.x, offset), __shfl_xor_sync(whole_warp, own.y, offset),
                   __shfl_xor_sync(whole_warp, own.z, offset), 0};
    };
    box.include({other(box.low), other(box.high)});
  }
  return box;
}

// For a block of 32 warps; the first has the result.
__device__ Box block_union(const Box& of_warp) {
  __shared__ Point corners[2][warp_lanes];
  if (threadIdx.x % warp_lanes == 0) {
    corners[0][threadIdx.x / warp_lanes] = of_warp.low;
    corners[1][threadIdx.x / warp_lanes] = of_warp.high;
  }
  __syncthreads();
  return threadIdx.x < warp_lanes ? warp_union({corners[0][threadIdx.x], corners[1][threadIdx.x]}) : of_warp;
}

__global__ void __launch_bounds__(1024) bounds_kernel(Clouds clouds, Box* bounds) {
  Box box;
  for (int i = threadIdx.x; i < clouds.points; i += blockDim.x)
    box.include({point_of(clouds, blockIdx.x, i), point_of(clouds, blockIdx.x, i)});
  box = block_union(warp_union(box));
  if (threadIdx.x == 0) bounds[blockIdx.x] = box;
}

__global__ void key_kernel(Clouds clouds, int bits, const Box* bounds, unsigned* keys, unsigned* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= clouds.points) return;
  keys[blockIdx.y * clouds.points + i] =
      blockIdx.y << 3 * bits | curve_position(point_of(clouds, blockIdx.y, i), bounds[blockIdx.y], bits);
  values[blockIdx.y * clouds.points + i] = i;
}

// A block for each branch.
__global__ void __launch_bounds__(1024) fill_kernel(Clouds clouds, const unsigned* order, Index index) {
  const int cloud = blockIdx.y;
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  const int leaf = place / warp_lanes;
  const Point point =
      place < clouds.points ? point_of(clouds, cloud, order[cloud * clouds.points + place]) : padding_point();
  if (leaf < index.leaves) index.points_of(cloud)[place] = point;
  Box box = warp_union(place < clouds.points ? Box{point, point} : Box());
  if (leaf < index.leaves && place % warp_lanes == 0) index.boxes_of(cloud)[leaf] = box;
  box = block_union(box);
  if (threadIdx.x == 0) index.boxes_of(cloud)[index.leaves + blockIdx.x] = box;
}

template <int Ranks>
__global__ void __launch_bounds__(max_block) search_kernel(Search search, Index order, Index targets) {
  __shared__ Point staged[max_block];
  const int cloud = blockIdx.y;
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = place % warp_lanes;
  const int own_leaf = place / warp_lanes;
  if (own_leaf >= order.leaves) return;
  const Point query =
      point_of(search.queries, cloud, order.points_of(cloud)[min(place, search.queries.points - 1)].index);
  const Box all_queries = warp_union({query, query});
  const Box* boxes = targets.boxes_of(cloud);
  Point* const points = staged + threadIdx.x - lane;
  Nearest<Ranks> nearest;
  nearest.clear(search.k);

  const auto visit = [&](int leaf) {
    const Point point = targets.points_of(cloud)[leaf * warp_lanes + lane];
    if (!__any_sync(whole_warp, boxes[leaf].squared_gap({query, query}) < nearest.limit())) return;
    __syncwarp();
    points[lane] = point;
    __syncwarp();
    const auto distance = [&](int i) { return query.squared_distance(points[i]); };
    nearest.offer(distance, distance, [&](int i) { return points[i].index; });
  };
  // Of up to 32 boxes, those that the warp as a whole may need.
  const auto within_reach = [&](const Box* some, int count) {
    const float reach = common::warp_max(nearest.limit());
    return __ballot_sync(whole_warp, lane < count && some[lane].squared_gap(all_queries) < reach);
  };

  // The leaves that are likely the nearest come first, since they rule out the most.
  if (search.within_itself()) {
#pragma unroll 1
    for (int step = 0; step <= 2 * first_leaves; ++step) {
      const int leaf = own_leaf + (step % 2 == 0 ? step / 2 : -1 - step / 2);
      if (leaf >= 0 && leaf < targets.leaves) visit(leaf);
    }
  } else {
    const Point guess = first_guess(search, cloud, query);
    nearest.insert(fminf(query.squared_distance(guess), search.reach), guess.index);
  }
  for (int first = 0; first < targets.branches(); first += warp_lanes) {
    for (unsigned branches = within_reach(boxes + targets.leaves + first, targets.branches() - first);
         branches != 0; branches &= branches - 1) {
      const int start = (first + __ffs(branches) - 1) * branch_leaves;
      for (unsigned leaves = within_reach(boxes + start, targets.leaves - start); leaves != 0;
           leaves &= leaves - 1) {
        const int leaf = start + __ffs(leaves) - 1;
        if (!search.within_itself() || abs(leaf - own_leaf) > first_leaves) visit(leaf);
      }
    }
  }
  if (place < search.queries.points) nearest.write(search.k, search.result(cloud, query.index));
}

}  // namespace

void write_curve_keys(const Clouds& clouds, int bits, Box* bounds, unsigned* keys, unsigned* values,
                      cudaStream_t stream) {
  bounds_kernel<<<clouds.count, warp_lanes * warp_lanes, 0, stream>>>(clouds, bounds);
  key_kernel<<<dim3(common::ceil_div(clouds.points, max_block), clouds.count), max_block, 0, stream>>>(
      clouds, bits, bounds, keys, values);
}

void fill_index(const Clouds& clouds, const unsigned* order, const Index& index, cudaStream_t stream) {
  fill_kernel<<<dim3(index.branches(), clouds.count), branch_leaves * warp_lanes, 0, stream>>>(clouds, order,
                                                                                               index);
}

void search_index(const Search& search, const Index& queries, const Index& targets, int block,
                  cudaStream_t stream) {
  const dim3 grid(common::ceil_div(search.queries.points, block), search.queries.count);
  with_ranks(search.k, [&](auto ranks) {
    search_kernel<ranks()><<<grid, block, 0, stream>>>(search, queries, targets);
  });
}

}  // namespace registration
