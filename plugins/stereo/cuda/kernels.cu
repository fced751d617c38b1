// The stereo kernels. blockIdx.z picks the view among those in flight.
#include <algorithm>

#include "plugins/stereo/algorithm/finish.hpp"
#include "plugins/stereo/cuda/sampling.cuh"

namespace stereo {
namespace {

using GeometricSampler = Geometric<TextureSampler>;

unsigned blocks_over(int size, int each) {
  return (size - 1) / each + 1;
}

__global__ void resample(const Resample* jobs, bool halve) {
  const Resample job = jobs[blockIdx.z];
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= job.width || y >= job.height) return;
  const auto at = [&](int u, int v) {
    return job.from[min(v, job.from_height - 1) * job.from_pitch + min(u, job.from_width - 1)];
  };
  job.to[y * job.to_pitch + x] =
      halve
          ? (at(2 * x, 2 * y) + at(2 * x + 1, 2 * y) + at(2 * x, 2 * y + 1) + at(2 * x + 1, 2 * y + 1) + 2) /
                4
          : at(x, y);
}

// What a thread does at a pixel. With a stride of 2 it visits only the pixels of one colour.
struct EveryPixel {
  static constexpr int stride = 1;
  static constexpr int iteration = 0;
  static constexpr int colour = 0;
};

struct Initialise : EveryPixel {
  template <class Sampler>
  __device__ __forceinline__ void operator()(const Matcher<Sampler>& at) const {
    initialise(at);
  }
};

struct Improve {
  static constexpr int stride = 2;
  int iteration;
  int colour;
  template <class Sampler>
  __device__ __forceinline__ void operator()(const Matcher<Sampler>& at) const {
    improve(at, CheckerboardNeighbours(), iteration, iteration);
  }
};

struct Filter : EveryPixel {
  template <class Sampler>
  __device__ __forceinline__ void operator()(const Matcher<Sampler>& at) const {
    const Plane plane = median_plane(at.level, at.x, at.y);
    write_outputs(at.level, at.x, at.y, plane, consistent(at, plane));
  }
};

template <class Visit, class Sampler>
__global__ void __launch_bounds__(max_block_threads)
    visit_pixels(const __grid_constant__ KernelContext context, std::size_t first, Visit visit) {
  extern __shared__ float staged[];
  const Level& level = context.levels[first + blockIdx.z];
  const int rows = blockDim.y * context.geometry.pixels_per_thread;
  const int columns = blockDim.x * Visit::stride;
  const Placement tile{static_cast<int>(blockIdx.x) * columns, static_cast<int>(blockIdx.y) * rows, columns,
                       rows};
  if (visit.iteration >= level.iterations || !contains(level, tile.x, tile.y)) return;
  ReferenceReader reference(context, level);
  if (context.geometry.shared_staging) reference.stage(staged, tile);
#pragma unroll 1
  for (int y = tile.y + threadIdx.y; y < tile.y + rows; y += blockDim.y) {
    const int x = tile.x + threadIdx.x * Visit::stride + (y + visit.colour) % Visit::stride;
    if (!contains(level, x, y)) continue;
    Patch patch;
    reference.load(x, y, patch);
    visit(Matcher<Sampler>{level, patch, {TextureSampler{context.atlas, context.window}}, x, y});
  }
}

template <class Visit>
void launch_visit(const KernelContext& context, const Batch& batch, Visit visit) {
  const Geometry& geometry = context.geometry;
  const int columns = geometry.block_x * Visit::stride;
  const int rows = geometry.block_y * geometry.pixels_per_thread;
  const int margin = 2 * static_cast<int>(context.window.offsets[grid_side - 1]);
  const std::size_t shared_bytes =
      geometry.shared_staging ? sizeof(float) * (columns + margin) * (rows + margin) : 0;
  const dim3 grid(blocks_over(batch.width, columns), blocks_over(batch.height, rows), batch.count);
  const auto kernel =
      batch.geometric ? visit_pixels<Visit, GeometricSampler> : visit_pixels<Visit, TextureSampler>;
  kernel<<<grid, dim3(geometry.block_x, geometry.block_y), shared_bytes, context.stream>>>(
      context, batch.first, visit);
}

// One thread walks a whole column or row, so a map keeps only a few dozen warps busy.
template <class Sampler>
__global__ void sweep(const __grid_constant__ KernelContext context, std::size_t first, int iteration,
                      int direction) {
  const Level& level = context.levels[first + blockIdx.z];
  if (iteration >= level.iterations) return;
  const int line = blockIdx.x * blockDim.x + threadIdx.x;
  const int sign = direction < 2 ? 1 : -1;
  const SweepNeighbour step{direction % 2 * sign, (1 - direction % 2) * sign};
  int x = step.dx == 0 ? line : (sign > 0 ? 0 : level.image.width - 1);
  int y = step.dy == 0 ? line : (sign > 0 ? 0 : level.image.height - 1);
  const ReferenceReader reference(context, level);
  for (; contains(level, x, y); x += step.dx, y += step.dy) {
    Patch patch;
    reference.load(x, y, patch);
    improve(Matcher<Sampler>{level, patch, {TextureSampler{context.atlas, context.window}}, x, y}, step,
            iteration, 4 * iteration + direction);
  }
}

__global__ void finish_unfiltered(const Level* levels) {
  const Level& level = levels[blockIdx.z];
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (contains(level, x, y)) write_outputs(level, x, y, median_plane(level, x, y), true);
}

}  // namespace

void launch_resample(const Resample* jobs, const std::vector<Placement>& images, bool halve,
                     cudaStream_t stream) {
  dim3 grid(1, 1, images.size());
  for (const Placement& image : images) {
    grid.x = std::max(grid.x, blocks_over(image.width, 64));
    grid.y = std::max(grid.y, blocks_over(image.height, 8));
  }
  resample<<<grid, dim3(64, 8), 0, stream>>>(jobs, halve);
}

void launch_initialise(const KernelContext& context, const Batch& batch) {
  launch_visit(context, batch, Initialise());
}

void launch_checkerboard(const KernelContext& context, const Batch& batch, int iteration, int colour) {
  launch_visit(context, batch, Improve{iteration, colour});
}

void launch_sweep(const KernelContext& context, const Batch& batch, int iteration, int direction, int block) {
  const dim3 grid(blocks_over(direction % 2 == 0 ? batch.width : batch.height, block), 1, batch.count);
  const auto kernel = batch.geometric ? sweep<GeometricSampler> : sweep<TextureSampler>;
  kernel<<<grid, block, 0, context.stream>>>(context, batch.first, iteration, direction);
}

void launch_finish(const KernelContext& context, const Batch& batch) {
  if (batch.filter) return launch_visit(context, batch, Filter());
  const dim3 grid(blocks_over(batch.width, 32), blocks_over(batch.height, 8), batch.count);
  finish_unfiltered<<<grid, dim3(32, 8), 0, context.stream>>>(context.levels + batch.first);
}

}  // namespace stereo
