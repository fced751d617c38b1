// The kernels of PatchMatch stereo.
//
// What happens at a pixel is in algorithm/, which the CPU shares; this file assigns pixels to threads. In
// every kernel, blockIdx.z picks the view among those of the launch.
#include <algorithm>

#include "plugins/stereo/algorithm/finish.hpp"
#include "plugins/stereo/cuda/sampling.cuh"

namespace stereo {
namespace {

using GeometricSampler = Geometric<TextureSampler>;

constexpr dim3 resample_block(64, 8);
constexpr dim3 finish_block(32, 8);

unsigned blocks_over(int size, int per_block) {
  return common::ceil_div(size, per_block);
}

// Builds one level of the image pyramid: copies each input into the atlas or, with `halve`, shrinks the level
// before with a 2 x 2 box filter.
//
// - Work: a thread owns one output pixel. The grid covers the largest image.
// - Memory: images are pitched rows of bytes. Source and target are different parts of memory.
// - Synchronisation: none; each level is a launch of its own, and the stream orders them.
__global__ void resample(const Resample* jobs, bool halve) {
  const Resample job = jobs[blockIdx.z];
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= job.width || y >= job.height) return;
  const auto at = [&](int u, int v) {
    return job.from[min(v, job.from_height - 1) * job.from_pitch + min(u, job.from_width - 1)];
  };
  const auto rounded_mean = [&] {
    const int sum = at(2 * x, 2 * y) + at(2 * x + 1, 2 * y) + at(2 * x, 2 * y + 1) + at(2 * x + 1, 2 * y + 1);
    return (sum + 2) / 4;
  };
  job.to[y * job.to_pitch + x] = halve ? rounded_mean() : at(x, y);
}

// The Visit types of visit_pixels: what a thread does at a pixel. With a stride of 2, only the pixels of one
// colour of the checkerboard are visited.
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

// Initialisation, half of a red-black iteration, or the filter, with a thread for each pixel (see
// patch_match.hpp).
//
// - Visit: Initialise, Improve or Filter.
// - Sampler: TextureSampler, or GeometricSampler in the geometric pass.
// - Work: a block owns a tile of blockDim.x * stride columns and blockDim.y * pixels_per_thread rows. A
//   thread owns pixels_per_thread pixels, blockDim.y rows apart, and finishes one before the next. Warps have
//   no role of their own.
// - Memory: a pixel's Patch stays in registers while its planes are scored. Source images are read through
//   the texture. With shared_staging, the tile of the reference image and a margin of the window's radius are
//   first copied to shared memory. Planes and costs are in global memory, in row-major order.
// - Synchronisation: staging ends in a barrier, and the return before it is taken by all of a block or none.
//   No launch reads what it writes at another pixel: Initialise reads the coarser level or the photometric
//   maps, Improve the other colour, and Filter writes only the outputs. The stream orders the launches.
template <class Visit, class Sampler>
__global__ void __launch_bounds__(max_block_threads)
    visit_pixels(const __grid_constant__ KernelContext context, std::size_t first, Visit visit) {
  extern __shared__ float staged[];
  const Level& level = context.levels[first + blockIdx.z];
  const int rows = blockDim.y * context.geometry.pixels_per_thread;
  const int columns = blockDim.x * Visit::stride;
  const Placement tile{.x = static_cast<int>(blockIdx.x) * columns,
                       .y = static_cast<int>(blockIdx.y) * rows,
                       .width = columns,
                       .height = rows};
  // The views of a launch may differ in size and in their number of iterations.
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
  const std::size_t staged_bytes = sizeof(float) * (columns + margin) * (rows + margin);
  const std::size_t shared_bytes = geometry.shared_staging ? staged_bytes : 0;
  const dim3 grid(blocks_over(batch.width, columns), blocks_over(batch.height, rows), batch.count);
  const auto kernel =
      batch.geometric ? visit_pixels<Visit, GeometricSampler> : visit_pixels<Visit, TextureSampler>;
  kernel<<<grid, dim3(geometry.block_x, geometry.block_y), shared_bytes, context.stream>>>(
      context, batch.first, visit);
}

// One of the four sweeps of an iteration with sequential propagation. This is the schedule of COLMAP
// (Schönberger et al., ECCV 2016), kept as a baseline: a map gives only a few dozen warps work.
//
// - Sampler: as in visit_pixels. `direction` is a SweepDirection.
// - Work: a thread owns a whole column or row, and walks along it. Blocks and warps share nothing.
// - Memory: as in visit_pixels, without staging.
// - Synchronisation: none; the only other pixel that a thread reads is the one that it has just written.
template <class Sampler>
__global__ void sweep(const __grid_constant__ KernelContext context, std::size_t first, int iteration,
                      int direction) {
  const Level& level = context.levels[first + blockIdx.z];
  if (iteration >= level.iterations) return;
  const int line = blockIdx.x * blockDim.x + threadIdx.x;
  const int sign = direction < sweep_up ? 1 : -1;
  const int horizontal = direction % 2;
  const SweepNeighbour step{.dx = horizontal * sign, .dy = (1 - horizontal) * sign};
  int x = line;
  int y = line;
  if (step.dx != 0) x = sign > 0 ? 0 : level.image.width - 1;
  if (step.dy != 0) y = sign > 0 ? 0 : level.image.height - 1;
  const ReferenceReader reference(context, level);
  for (; contains(level, x, y); x += step.dx, y += step.dy) {
    Patch patch;
    reference.load(x, y, patch);
    improve(Matcher<Sampler>{level, patch, {TextureSampler{context.atlas, context.window}}, x, y}, step,
            iteration, sweep_directions * iteration + direction);
  }
}

// Writes the depths and normals of the median planes, where there is no filter and so no window to match.
//
// - Work: a thread owns one pixel.
// - Memory: it reads nine planes from global memory, and writes one depth and three components of a normal.
// - Synchronisation: none, since no plane is written.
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
    grid.x = std::max(grid.x, blocks_over(image.width, resample_block.x));
    grid.y = std::max(grid.y, blocks_over(image.height, resample_block.y));
  }
  resample<<<grid, resample_block, 0, stream>>>(jobs, halve);
}

void launch_initialise(const KernelContext& context, const Batch& batch) {
  launch_visit(context, batch, Initialise());
}

void launch_checkerboard(const KernelContext& context, const Batch& batch, int iteration, int colour) {
  launch_visit(context, batch, Improve{.iteration = iteration, .colour = colour});
}

void launch_sweep(const KernelContext& context, const Batch& batch, int iteration, int direction, int block) {
  const bool vertical = direction == sweep_down || direction == sweep_up;
  const int lines = vertical ? batch.width : batch.height;
  const dim3 grid(blocks_over(lines, block), 1, batch.count);
  const auto kernel = batch.geometric ? sweep<GeometricSampler> : sweep<TextureSampler>;
  kernel<<<grid, block, 0, context.stream>>>(context, batch.first, iteration, direction);
}

void launch_finish(const KernelContext& context, const Batch& batch) {
  if (batch.filter) {
    launch_visit(context, batch, Filter());
    return;
  }
  const dim3 grid(blocks_over(batch.width, finish_block.x), blocks_over(batch.height, finish_block.y),
                  batch.count);
  finish_unfiltered<<<grid, finish_block, 0, context.stream>>>(context.levels + batch.first);
}

}  // namespace stereo
