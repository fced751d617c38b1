// Alpha blending of tiles, forward and backward.
//
// The algorithm is that of Kerbl et al., "3D Gaussian splatting for real-time radiance field rendering",
// SIGGRAPH 2023. Their kernels give a tile to a block and a pixel to a thread. Here a warp owns a tile and a
// lane owns several pixels, so there are no block barriers, and a splat's gradient is reduced once for each
// tile.
//
// A tile is cut into `Slots` horizontal bands of 32 pixels, and a lane owns one pixel of each. For a
// tile_width of 16, with the lane's number in each pixel:
//
//   slot 0    0  1 ... 15
//            16 17 ... 31
//   slot 1    0  1 ... 15
//            16 17 ... 31
//
// Slots are skipped in pairs (2 i and 2 i + 1): where a splat misses both, or all their pixels are opaque.
#include <type_traits>

#include "plugins/common/cuda/warp.cuh"
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

using common::warp_sum;
using common::whole_warp;

constexpr int max_tiles_per_block = 4;
constexpr int max_block_threads = max_tiles_per_block * warp_lanes;

// One instruction each, without the handling of subnormal numbers that exp2f and a division add.
__device__ __forceinline__ float fast_exp2(float exponent) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(exponent));
  return result;
}

__device__ __forceinline__ float fast_reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

// A splat as its warp keeps it in shared memory: three loads of 16 bytes, each broadcast to all lanes. The
// two integers are kept as the bits of floats, so that each load has one type.
struct StagedSplat {
  struct alignas(16) Centre {
    float x;
    float y;
    float p;
    float q;
  };
  struct alignas(16) Shape {
    float r;
    float log2_opacity;
    float u_per_slot;
    float pair_mask;  // The pairs of slots to blend it into.
  };
  struct alignas(16) Payload {
    Vec3 colour;
    float index;
  };

  Centre centre;
  Shape shape;
  Payload payload;
};

// A lane's pixels and their transmittances. Slots is the number of pixels, and is even.
template <int Slots>
struct LanePixels {
  static constexpr int pairs = Slots / 2;

  int tile;
  int lane;
  int slot_rows;  // Rows of pixels in a slot.
  Range columns;  // Of the tile.
  Range rows;
  int x;
  int top;                     // The row of the pixel in slot 0.
  float transmittance[Slots];  // 0 outside the image, so that nothing is blended there.

  __device__ __forceinline__ explicit LanePixels(const Tiling& tiling)
      : tile(blockIdx.x * blockDim.y + threadIdx.y),
        lane(threadIdx.x),
        slot_rows(tiling.tile_height / Slots),
        columns(tiling.columns_of(tile)),
        rows(tiling.rows_of(tile)),
        x(columns.first + lane % tiling.tile_width),
        top(rows.first + lane / tiling.tile_width) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) transmittance[slot] = inside(slot) ? 1 : 0;
  }

  __device__ __forceinline__ int y(int slot) const { return top + slot * slot_rows; }
  __device__ __forceinline__ bool inside(int slot) const { return x < columns.end && y(slot) < rows.end; }

  // A bit for each pair of slots in which some lane's pixel is not opaque yet. The whole warp must call it.
  __device__ __forceinline__ unsigned unfinished_pairs() const {
    unsigned mask = 0;
#pragma unroll
    for (int pair = 0; pair < pairs; ++pair) {
      const float larger = fmaxf(transmittance[2 * pair], transmittance[2 * pair + 1]);
      mask |= __any_sync(whole_warp, larger >= min_transmittance) ? 1U << pair : 0;
    }
    return mask;
  }

  // A bit for each pair of slots that the splat's ellipse touches.
  __device__ __forceinline__ unsigned covered_pairs(const Splat& splat) const {
    unsigned mask = 0;
#pragma unroll
    for (int pair = 0; pair < pairs; ++pair) {
      const Range pair_rows{rows.first + 2 * pair * slot_rows, rows.first + 2 * (pair + 1) * slot_rows};
      const Range band = splat.rows(pair_rows);
      mask |= !band.empty() && !splat.columns(band, columns).empty() ? 1U << pair : 0;
    }
    return mask;
  }

  // Goes through the tile's splats front to back. For each it calls `on_fragment(slot, u, v, alpha, weight,
  // colour)` for this lane's pixels, where weight is alpha times the transmittance in front, and then
  // `after_splat(index)`. Every branch depends on the warp alone, so both may use warp intrinsics.
  template <class OnFragment, class AfterSplat>
  __device__ __forceinline__ void blend(const Blending& blending, const OnFragment& on_fragment,
                                        const AfterSplat& after_splat) {
    __shared__ StagedSplat all_staged[max_tiles_per_block][warp_lanes];
    auto& staged = all_staged[threadIdx.y];
    const unsigned end = blending.starts[tile + 1];
    for (unsigned first = blending.starts[tile]; first < end; first += warp_lanes) {
      const unsigned unfinished = unfinished_pairs();
      if (unfinished == 0) return;

      // Each lane loads and culls one of the next 32 splats. Lanes past the end repeat the last one.
      const unsigned index = __ldg(blending.indices + min(first + lane, end - 1));
      const Splat splat = blending.splats[index];
      __syncwarp();  // All lanes have read the previous batch.
      staged[lane].centre = {.x = splat.x, .y = splat.y, .p = splat.p, .q = splat.q};
      staged[lane].shape = {.r = splat.r,
                            .log2_opacity = splat.log2_opacity,
                            .u_per_slot = splat.q * slot_rows,
                            .pair_mask = __uint_as_float(unfinished & covered_pairs(splat))};
      staged[lane].payload = {.colour = splat.colour, .index = __uint_as_float(index)};
      __syncwarp();  // All lanes have written this batch.

      // All lanes blend the batch, one splat at a time.
      const int count = min(end - first, unsigned{warp_lanes});
#pragma unroll 1
      for (int i = 0; i < count; ++i) {
        const StagedSplat::Centre centre = staged[i].centre;
        const StagedSplat::Shape shape = staged[i].shape;
        const StagedSplat::Payload payload = staged[i].payload;
        const float dy = top - centre.y;
        const float first_u = centre.p * (x - centre.x) + centre.q * dy;
#pragma unroll
        for (int pair = 0; pair < pairs; ++pair) {
          if ((__float_as_uint(shape.pair_mask) >> pair & 1) == 0) continue;
#pragma unroll
          for (int slot = 2 * pair; slot < 2 * pair + 2; ++slot) {
            const float u = fmaf(shape.u_per_slot, slot, first_u);
            const float v = fmaf(shape.r * slot_rows, slot, shape.r * dy);
            const float log2_alpha = fmaf(-u, u, fmaf(-v, v, shape.log2_opacity));
            // One minimum applies both limits: an alpha below min_alpha becomes 0.
            const float alpha = fminf(fast_exp2(log2_alpha), log2_alpha >= log2_min_alpha ? max_alpha : 0);
            const float weight = alpha * transmittance[slot];
            transmittance[slot] -= weight;
            on_fragment(slot, u, v, alpha, weight, payload.colour);
          }
        }
        after_splat(__float_as_uint(payload.index));
      }
    }
  }
};

// The forward pass: a pixel is the sum of weight times colour over its tile's splats.
//
// - Slots: the pixels of a lane, which is pixels_per_thread.
// - Work: a block is 32 x tiles_per_block threads, and only groups warps. A warp (threadIdx.y) owns a tile,
//   and a lane (threadIdx.x) `Slots` pixels of it, as drawn at the top of this file.
// - Memory: colours and transmittances stay in registers until the end. Each warp stages 32 splats at a time
//   in its own part of shared memory.
// - Synchronisation: warps share nothing, so a __syncwarp before and after staging suffices, and a warp may
//   return early. Each pixel has one writer.
template <int Slots>
__global__ void __launch_bounds__(max_block_threads) blend_kernel(Blending blending) {
  LanePixels<Slots> pixels(blending.tiling);
  if (pixels.tile >= blending.tiling.tiles()) return;
  Vec3 colours[Slots] = {};
  const auto add_colour = [&](int slot, float /*u*/, float /*v*/, float /*alpha*/, float weight,
                              const Vec3& colour) { colours[slot] = colours[slot] + colour * weight; };
  pixels.blend(blending, add_colour, [](unsigned /*index*/) {});
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    if (!pixels.inside(slot)) continue;
    blending.canvas.at(0, pixels.x, pixels.y(slot)) = colours[slot].x;
    blending.canvas.at(1, pixels.x, pixels.y(slot)) = colours[slot].y;
    blending.canvas.at(2, pixels.x, pixels.y(slot)) = colours[slot].z;
  }
}

// Reduces the nine sums over the warp with 14 shuffles in place of 45, and adds them to `totals` with one
// atomic instruction.
//
// The first eight go through a reduce-scatter. In each round a lane keeps half of its sums, and sends the
// other half to the lane 16, 8 and then 4 away. After three rounds, lanes 4 i to 4 i + 3 hold the parts of
// sum i. The ninth is reduced on its own, and lane 1 adds it.
__device__ __forceinline__ void add_sums_transposed(float (&sums)[sum_count], int lane, float* totals) {
  constexpr int scattered = sum_count - 1;
  constexpr int lanes_per_sum = warp_lanes / scattered;
  constexpr int last_sum_lane = 1;
#pragma unroll
  for (int half = scattered / 2; half > 0; half /= 2) {
    const int partner_offset = lanes_per_sum * half;
    const bool keeps_upper = (lane & partner_offset) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const float kept = keeps_upper ? sums[i + half] : sums[i];
      const float sent = keeps_upper ? sums[i] : sums[i + half];
      sums[i] = kept + __shfl_xor_sync(whole_warp, sent, partner_offset);
    }
  }
  const float group_sum = warp_sum(sums[0], lanes_per_sum / 2);
  const float last_sum = warp_sum(sums[scattered]);
  const bool adds_last = lane == last_sum_lane;
  if (lane % lanes_per_sum == 0 || adds_last) {
    const int which = adds_last ? scattered : lane / lanes_per_sum;
    atomicAdd(totals + which, adds_last ? last_sum : group_sum);
  }
}

// Adds all lanes' `sums` of one splat to its `totals` in global memory. It may overwrite `sums`.
template <Reduction How>
__device__ __forceinline__ void add_sums(float (&sums)[sum_count], int lane, float* totals) {
  if constexpr (How == Reduction::transposed) {
    add_sums_transposed(sums, lane, totals);
  } else if constexpr (How == Reduction::warp) {
#pragma unroll
    for (int i = 0; i < sum_count; ++i) {
      const float sum = warp_sum(sums[i]);
      if (sum != 0 && lane == 0) atomicAdd(totals + i, sum);
    }
  } else {
#pragma unroll
    for (int i = 0; i < sum_count; ++i) {
      if (sums[i] != 0) atomicAdd(totals + i, sums[i]);
    }
  }
}

// The backward pass: adds each tile's part to the nine sums of its splats (see splat.hpp) and, in training,
// to the view's loss and checksum.
//
// Kerbl et al. go back to front, from each pixel's saved final transmittance. This kernel repeats the forward
// order, and needs only the image: the colour behind a splat is the finished pixel less what has been blended
// so far. With C that colour, c the splat's and G the pixel's gradient,
//
//   g = dLoss / d ln(alpha) = weight G.c - alpha / (1 - alpha) G.C,  or 0 where alpha is clamped.
//
// - Slots: as in blend_kernel.
// - How: the way that the lanes' sums are combined.
// - Work: as in blend_kernel.
// - Memory: a lane keeps G, G.C and the transmittance of each pixel in registers. `totals` is
//   [Gaussian][sum_count].
// - Synchronisation: as in blend_kernel within a warp. Tiles that share a splat or a record add to it
//   atomically, so the order of those additions, and their rounding, varies from launch to launch.
template <int Slots, Reduction How>
__global__ void __launch_bounds__(max_block_threads) blend_backward_kernel(Blending blending, float* totals) {
  LanePixels<Slots> pixels(blending.tiling);
  if (pixels.tile >= blending.tiling.tiles()) return;

  // Load each pixel's G, and start G.C from the finished pixel.
  const Canvas& canvas = blending.canvas;
  Vec3 gradients[Slots] = {};
  float behind[Slots] = {};
  PartialRecord partial;
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    if (!pixels.inside(slot)) continue;
    const int x = pixels.x;
    const int y = pixels.y(slot);
    gradients[slot] = {canvas.gradient_at(0, x, y, partial), canvas.gradient_at(1, x, y, partial),
                       canvas.gradient_at(2, x, y, partial)};
    behind[slot] = dot(gradients[slot], {canvas.at(0, x, y), canvas.at(1, x, y), canvas.at(2, x, y)});
  }

  // Two lanes add the tile's loss and checksum to the record. One tile's checksum fits in 32 bits.
  if (canvas.record != nullptr) {
    const double loss = warp_sum(partial.loss);
    const double checksum = warp_sum(static_cast<unsigned>(partial.checksum));
    if (pixels.lane < record_size)
      atomicAdd(canvas.record + pixels.lane, pixels.lane == loss_offset ? loss : checksum);
  }

  // Blend again. A lane sums over its own pixels, and after each splat the warp combines the lanes.
  float sums[sum_count] = {};
  const auto accumulate = [&](int slot, float u, float v, float alpha, float weight, const Vec3& colour) {
    const float own = weight * dot(gradients[slot], colour);
    behind[slot] -= own;
    const float g = alpha < max_alpha ? own - alpha * behind[slot] * fast_reciprocal(1 - alpha) : 0;
    const float gu = g * u;
    const float gv = g * v;
    sums[sum_g] += g;
    sums[sum_gu] += gu;
    sums[sum_gv] += gv;
    sums[sum_guu] += gu * u;
    sums[sum_guv] += gu * v;
    sums[sum_gvv] += gv * v;
    sums[sum_red] += weight * gradients[slot].x;
    sums[sum_green] += weight * gradients[slot].y;
    sums[sum_blue] += weight * gradients[slot].z;
  };
  const auto flush = [&](unsigned index) {
    add_sums<How>(sums, pixels.lane, totals + std::size_t{sum_count} * index);
#pragma unroll
    for (float& sum : sums) sum = 0;
  };
  pixels.blend(blending, accumulate, flush);
}

// Calls `launch(slots, grid, block)`, with `slots` as a compile-time constant.
template <class Launch>
void dispatch_slots(const Blending& blending, const Launch& launch) {
  const int slots = blending.tiling.tile_width * blending.tiling.tile_height / warp_lanes;
  const int grid = common::ceil_div(blending.tiling.tiles(), blending.tiles_per_block);
  const dim3 block(warp_lanes, blending.tiles_per_block);
  if (slots == 4) launch(std::integral_constant<int, 4>(), grid, block);
  if (slots == 8) launch(std::integral_constant<int, 8>(), grid, block);
  if (slots == 16) launch(std::integral_constant<int, 16>(), grid, block);
}

template <int Slots>
auto backward_kernel_for(Reduction reduction) {
  if (reduction == Reduction::atomic) return blend_backward_kernel<Slots, Reduction::atomic>;
  if (reduction == Reduction::warp) return blend_backward_kernel<Slots, Reduction::warp>;
  return blend_backward_kernel<Slots, Reduction::transposed>;
}

}  // namespace

void blend_tiles(const Blending& blending, cudaStream_t stream) {
  dispatch_slots(blending, [&](auto slots, int grid, dim3 block) {
    blend_kernel<slots()><<<grid, block, 0, stream>>>(blending);
  });
}

void blend_tiles_backward(const Blending& blending, Reduction reduction, float* sums, cudaStream_t stream) {
  dispatch_slots(blending, [&](auto slots, int grid, dim3 block) {
    const auto kernel = backward_kernel_for<slots()>(reduction);
    kernel<<<grid, block, 0, stream>>>(blending, sums);
  });
}

}  // namespace splat
