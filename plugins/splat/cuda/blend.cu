// Blends tiles, forward and backward. With a warp for a tile there are no barriers, and a splat's sums are
// reduced once.
#include <type_traits>

#include "plugins/common/cuda/warp.cuh"
#include "plugins/splat/cuda/kernels.hpp"

namespace splat {
namespace {

using common::warp_sum;
using common::whole_warp;

constexpr int max_tiles_per_block = 4;

__device__ __forceinline__ float quick_exp2(float exponent) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(exponent));
  return result;
}

__device__ __forceinline__ float quick_reciprocal(float value) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

// A lane's pixels, and the light that is left on them.
template <int Slots>
struct Pixels {
  int tile;
  int lane;
  int slot_rows;
  Span columns;
  Span rows;
  int x;
  int top;
  float light[Slots];

  __device__ __forceinline__ explicit Pixels(const Tiling& tiling)
      : tile(blockIdx.x * blockDim.y + threadIdx.y),
        lane(threadIdx.x),
        slot_rows(tiling.tile_height / Slots),
        columns(tiling.columns_of(tile)),
        rows(tiling.rows_of(tile)),
        x(columns.first + lane % tiling.tile_width),
        top(rows.first + lane / tiling.tile_width) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) light[slot] = inside(slot) ? 1 : 0;
  }

  __device__ __forceinline__ int y(int slot) const { return top + slot * slot_rows; }
  __device__ __forceinline__ bool inside(int slot) const { return x < columns.end && y(slot) < rows.end; }

  // Slots are skipped in pairs; a bit for each pair that still has light.
  __device__ __forceinline__ unsigned lit_pairs() const {
    unsigned lit = 0;
#pragma unroll
    for (int pair = 0; pair < Slots / 2; ++pair)
      lit |=
          __any_sync(whole_warp, fmaxf(light[2 * pair], light[2 * pair + 1]) >= least_light) ? 1U << pair : 0;
    return lit;
  }

  __device__ __forceinline__ unsigned reached_pairs(const Splat& splat) const {
    unsigned reached = 0;
#pragma unroll
    for (int pair = 0; pair < Slots / 2; ++pair) {
      const Span some =
          splat.rows({rows.first + 2 * pair * slot_rows, rows.first + 2 * (pair + 1) * slot_rows});
      reached |= !some.empty() && !splat.columns(some, columns).empty() ? 1U << pair : 0;
    }
    return reached;
  }

  // Calls `take(slot, u, v, alpha, weight, colour)` for the pixels of each splat in turn, and then
  // `done(index)`.
  template <class Take, class Done>
  __device__ __forceinline__ void walk(const Blending& blending, const Take& take, const Done& done) {
    __shared__ float4 all_staged[max_tiles_per_block][warp_lanes][3];
    auto& staged = all_staged[threadIdx.y];
    const unsigned end = blending.starts[tile + 1];
    for (unsigned first = blending.starts[tile]; first < end; first += warp_lanes) {
      const unsigned lit = lit_pairs();
      if (lit == 0) return;
      const unsigned index = __ldg(blending.indices + min(first + lane, end - 1));
      const Splat splat = blending.splats[index];
      __syncwarp();
      staged[lane][0] = {splat.x, splat.y, splat.p, splat.q};
      staged[lane][1] = {splat.r, splat.level, splat.q * slot_rows,
                         __uint_as_float(lit & reached_pairs(splat))};
      staged[lane][2] = {splat.colour.x, splat.colour.y, splat.colour.z, __uint_as_float(index)};
      __syncwarp();
      const int count = min(end - first, unsigned{warp_lanes});
#pragma unroll 1
      for (int i = 0; i < count; ++i) {
        const float4 place = staged[i][0];
        const float4 shape = staged[i][1];
        const float4 colour = staged[i][2];
        const float dy = top - place.y;
        const float first_u = place.z * (x - place.x) + place.w * dy;
#pragma unroll
        for (int pair = 0; pair < Slots / 2; ++pair) {
          if ((__float_as_uint(shape.w) >> pair & 1) == 0) continue;
#pragma unroll
          for (int slot = 2 * pair; slot < 2 * pair + 2; ++slot) {
            const float u = fmaf(shape.z, slot, first_u);
            const float v = fmaf(shape.x * slot_rows, slot, shape.x * dy);
            const float level = fmaf(-u, u, fmaf(-v, v, shape.y));
            const float alpha = fminf(quick_exp2(level), level >= least_level ? most_alpha : 0);
            const float weight = alpha * light[slot];
            light[slot] -= weight;
            take(slot, u, v, alpha, weight, Triple{colour.x, colour.y, colour.z});
          }
        }
        done(__float_as_uint(colour.w));
      }
    }
  }
};

template <int Slots>
__global__ void __launch_bounds__(max_tiles_per_block* warp_lanes) blend_kernel(Blending blending) {
  Pixels<Slots> pixels(blending.tiling);
  if (pixels.tile >= blending.tiling.tiles()) return;
  Triple colours[Slots] = {};
  pixels.walk(
      blending,
      [&](int slot, float, float, float, float weight, const Triple& colour) {
        colours[slot] = colours[slot] + colour * weight;
      },
      [](unsigned) {});
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    if (!pixels.inside(slot)) continue;
    blending.canvas.at(0, pixels.x, pixels.y(slot)) = colours[slot].x;
    blending.canvas.at(1, pixels.x, pixels.y(slot)) = colours[slot].y;
    blending.canvas.at(2, pixels.x, pixels.y(slot)) = colours[slot].z;
  }
}

template <Reduction How>
__device__ __forceinline__ void add_sums(float (&sums)[sum_count], int lane, float* totals) {
  if constexpr (How == Reduction::transposed) {
#pragma unroll
    for (int half = 4; half > 0; half /= 2) {
      const bool upper = (lane & 4 * half) != 0;
#pragma unroll
      for (int i = 0; i < half; ++i)
        sums[i] = (upper ? sums[i + half] : sums[i]) +
                  __shfl_xor_sync(whole_warp, upper ? sums[i] : sums[i + half], 4 * half);
    }
    const float eighth = warp_sum(sums[0], 2);
    const float last = warp_sum(sums[8]);
    if (lane % 4 == 0 || lane == 1) atomicAdd(totals + (lane == 1 ? 8 : lane / 4), lane == 1 ? last : eighth);
  } else {
#pragma unroll
    for (int i = 0; i < sum_count; ++i) {
      const float sum = How == Reduction::warp ? warp_sum(sums[i]) : sums[i];
      if (sum != 0 && (How == Reduction::atomic || lane == 0)) atomicAdd(totals + i, sum);
    }
  }
}

// Front to back again: what lies behind a splat is the finished pixel less what has been blended.
template <int Slots, Reduction How>
__global__ void __launch_bounds__(max_tiles_per_block* warp_lanes)
    blend_back_kernel(Blending blending, float* totals) {
  Pixels<Slots> pixels(blending.tiling);
  if (pixels.tile >= blending.tiling.tiles()) return;
  const Canvas& canvas = blending.canvas;
  Triple gradients[Slots] = {};
  float behind[Slots] = {};
  Tally tally;
#pragma unroll
  for (int slot = 0; slot < Slots; ++slot) {
    if (!pixels.inside(slot)) continue;
    const int x = pixels.x;
    const int y = pixels.y(slot);
    gradients[slot] = {canvas.gradient_at(0, x, y, tally), canvas.gradient_at(1, x, y, tally),
                       canvas.gradient_at(2, x, y, tally)};
    behind[slot] = dot(gradients[slot], {canvas.at(0, x, y), canvas.at(1, x, y), canvas.at(2, x, y)});
  }
  if (canvas.record != nullptr) {
    const double loss = warp_sum(tally.loss);
    const double checksum = warp_sum(static_cast<unsigned>(tally.checksum));
    if (pixels.lane < record_numbers)
      atomicAdd(canvas.record + pixels.lane, pixels.lane == loss_at ? loss : checksum);
  }
  float sums[sum_count] = {};
  const auto take = [&](int slot, float u, float v, float alpha, float weight, const Triple& colour) {
    const float own = weight * dot(gradients[slot], colour);
    behind[slot] -= own;
    const float slope = alpha < most_alpha ? own - alpha * behind[slot] * quick_reciprocal(1 - alpha) : 0;
    const float by_u = slope * u;
    const float by_v = slope * v;
    sums[0] += slope;
    sums[1] += by_u;
    sums[2] += by_v;
    sums[3] += by_u * u;
    sums[4] += by_u * v;
    sums[5] += by_v * v;
    sums[6] += weight * gradients[slot].x;
    sums[7] += weight * gradients[slot].y;
    sums[8] += weight * gradients[slot].z;
  };
  pixels.walk(blending, take, [&](unsigned index) {
    add_sums<How>(sums, pixels.lane, totals + std::size_t{sum_count} * index);
#pragma unroll
    for (float& sum : sums) sum = 0;
  });
}

// Calls `body(slots, grid, block)`.
template <class Body>
void with_geometry(const Blending& blending, const Body& body) {
  const int slots = blending.tiling.tile_width * blending.tiling.tile_height / warp_lanes;
  const int grid = common::ceil_div(blending.tiling.tiles(), blending.tiles_per_block);
  const dim3 block(warp_lanes, blending.tiles_per_block);
  if (slots == 4) body(std::integral_constant<int, 4>(), grid, block);
  if (slots == 8) body(std::integral_constant<int, 8>(), grid, block);
  if (slots == 16) body(std::integral_constant<int, 16>(), grid, block);
}

}  // namespace

void blend_tiles(const Blending& blending, cudaStream_t stream) {
  with_geometry(blending, [&](auto slots, int grid, dim3 block) {
    blend_kernel<slots()><<<grid, block, 0, stream>>>(blending);
  });
}

void blend_tiles_back(const Blending& blending, Reduction reduction, float* sums, cudaStream_t stream) {
  with_geometry(blending, [&](auto slots, int grid, dim3 block) {
    const auto kernel = reduction == Reduction::atomic ? blend_back_kernel<slots(), Reduction::atomic>
                        : reduction == Reduction::warp ? blend_back_kernel<slots(), Reduction::warp>
                                                       : blend_back_kernel<slots(), Reduction::transposed>;
    kernel<<<grid, block, 0, stream>>>(blending, sums);
  });
}

}  // namespace splat
