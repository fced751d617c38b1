// How CUDA threads read the reference window and the source images.
#pragma once

#include "plugins/stereo/algorithm/matching.hpp"
#include "plugins/stereo/cuda/kernels.hpp"

namespace stereo {

// All images share one texture, so that the threads of a warp can each read the views that they selected.
struct TextureSampler {
  cudaTextureObject_t atlas;
  const Window& window;

  __device__ __forceinline__ Moments operator()(const Patch& patch, const Source& source,
                                                const Warp& warp) const {
    // Adding 2^15 rounds a coordinate to the texture unit's 1/256 pixel, and moving it into the atlas is
    // then exact: a map does not depend on where its images were put.
    constexpr float rounder = 32768;
    const float shift_x = source.atlas_x + (0.5F - rounder);
    const float shift_y = source.atlas_y + (0.5F - rounder);
    Moments moments{0, 0, 0};
#pragma unroll
    for (int i = 0; i < window_samples; ++i) {
      const float dx = window.offsets[grid_cell(i) % grid_side];
      const float dy = window.offsets[grid_cell(i) / grid_side];
      const auto along = [&](int axis) {
        return fmaf(dx, warp.per_column[axis], fmaf(dy, warp.per_row[axis], warp.centre[axis]));
      };
      const float inverse = 1 / along(2);
      const float x = __fadd_rn(fmaf(__saturatef(along(0) * inverse), source.last_column, rounder), shift_x);
      const float y = __fadd_rn(fmaf(__saturatef(along(1) * inverse), source.last_row, rounder), shift_y);
      const float grey = tex2D<float>(atlas, x, y);
      const float weighted = patch.weights[i] * grey;
      moments.sum += weighted;
      moments.squares += weighted * grey;
      moments.correlation += patch.signal[i] * grey;
    }
    return moments;
  }
};

// Reads the reference image, straight from the texture or from a copy of the block's part of it. Both
// give the same values.
class ReferenceReader {
 public:
  __device__ ReferenceReader(const KernelContext& context, const Level& level)
      : context_(context), level_(level) {}

  // Every thread of the block must call this. `tile` is without the windows' margin.
  __device__ void stage(float* shared, const Placement& tile) {
    const int radius = static_cast<int>(context_.window.offsets[grid_side - 1]);
    staged_ = {tile.x - radius, tile.y - radius, tile.width + 2 * radius, tile.height + 2 * radius};
    for (int y = threadIdx.y; y < staged_.height; y += blockDim.y) {
      for (int x = threadIdx.x; x < staged_.width; x += blockDim.x)
        shared[y * staged_.width + x] = fetch(staged_.x + x, staged_.y + y);
    }
    shared_ = shared;
    __syncthreads();
  }

  __device__ __forceinline__ void load(int x, int y, Patch& patch) const {
    const auto fill = [&](auto grey) {
#pragma unroll
      for (int i = 0; i < window_samples; ++i) {
        patch.signal[i] = grey(x + static_cast<int>(context_.window.offsets[grid_cell(i) % grid_side]),
                               y + static_cast<int>(context_.window.offsets[grid_cell(i) / grid_side]));
      }
      return grey(x, y);
    };
    const float centre =
        shared_ != nullptr
            ? fill([&](int u, int v) { return shared_[(v - staged_.y) * staged_.width + u - staged_.x]; })
            : fill([&](int u, int v) { return fetch(u, v); });
    weigh(patch, centre, context_.window);
  }

 private:
  __device__ __forceinline__ float fetch(int x, int y) const {
    const Placement& image = level_.image;
    return tex2D<float>(context_.atlas, static_cast<float>(image.x + clamped(x, 0, image.width - 1)) + 0.5F,
                        static_cast<float>(image.y + clamped(y, 0, image.height - 1)) + 0.5F);
  }

  const KernelContext& context_;
  const Level& level_;
  const float* shared_ = nullptr;
  Placement staged_{};
};

}  // namespace stereo
