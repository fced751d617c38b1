// How CUDA threads read the reference window and the source images.
#pragma once

#include "plugins/stereo/algorithm/matching.hpp"
#include "plugins/stereo/cuda/kernels.hpp"

namespace stereo {

// A Sampler (see matching.hpp) on the texture unit, which interpolates bilinearly and scales bytes to 0 to 1.
// All images share one texture, so that the threads of a warp can each read the views that they selected.
struct TextureSampler {
  cudaTextureObject_t atlas;
  const Window& window;

  __device__ __forceinline__ Moments operator()(const Patch& patch, const Source& source,
                                                const Warp& warp) const {
    // Adding 2^15 rounds a coordinate to the texture unit's 1/256 pixel, and moving it into the atlas is then
    // exact: a map does not depend on where its images were put.
    constexpr float rounder = 32768;
    const float shift_x = source.atlas_x + (0.5F - rounder);
    const float shift_y = source.atlas_y + (0.5F - rounder);
    Moments moments{};
#pragma unroll
    for (int i = 0; i < window_samples; ++i) {
      const float dx = window.offsets[grid_cell(i) % grid_side];
      const float dy = window.offsets[grid_cell(i) / grid_side];
      const auto homogeneous = [&](int axis) {
        return fmaf(dx, warp.per_column[axis], fmaf(dy, warp.per_row[axis], warp.centre[axis]));
      };
      const float inverse = 1 / homogeneous(2);
      // Saturating keeps a sample within its own image, and __fadd_rn keeps the two additions from being
      // merged.
      const auto to_atlas = [&](int axis, float last_pixel, float shift) {
        const float fraction = __saturatef(homogeneous(axis) * inverse);
        return __fadd_rn(fmaf(fraction, last_pixel, rounder), shift);
      };
      const float x = to_atlas(0, source.last_column, shift_x);
      const float y = to_atlas(1, source.last_row, shift_y);
      const float grey = tex2D<float>(atlas, x, y);
      const float weighted = patch.weights[i] * grey;
      moments.sum += weighted;
      moments.squares += weighted * grey;
      moments.correlation += patch.signal[i] * grey;
    }
    return moments;
  }
};

// Reads the reference image, straight from the texture or from a copy of the block's part of it. Both give
// the same values.
class ReferenceReader {
 public:
  __device__ ReferenceReader(const KernelContext& context, const Level& level)
      : context_(context), level_(level) {}

  // Every thread of the block must call this. `tile` is without the windows' margin.
  __device__ void stage(float* shared, const Placement& tile) {
    const int radius = static_cast<int>(context_.window.offsets[grid_side - 1]);
    staged_ = {.x = tile.x - radius,
               .y = tile.y - radius,
               .width = tile.width + 2 * radius,
               .height = tile.height + 2 * radius};
    for (int y = threadIdx.y; y < staged_.height; y += blockDim.y) {
      for (int x = threadIdx.x; x < staged_.width; x += blockDim.x)
        shared[y * staged_.width + x] = fetch(staged_.x + x, staged_.y + y);
    }
    shared_ = shared;
    __syncthreads();
  }

  // Fills in the Patch of the window round (x, y).
  __device__ __forceinline__ void load(int x, int y, Patch& patch) const {
    // Returns the centre's grey value.
    const auto read_window = [&](auto grey) {
#pragma unroll
      for (int i = 0; i < window_samples; ++i) {
        patch.signal[i] = grey(x + static_cast<int>(context_.window.offsets[grid_cell(i) % grid_side]),
                               y + static_cast<int>(context_.window.offsets[grid_cell(i) / grid_side]));
      }
      return grey(x, y);
    };
    const auto from_shared = [&](int u, int v) {
      return shared_[(v - staged_.y) * staged_.width + u - staged_.x];
    };
    const auto from_texture = [&](int u, int v) { return fetch(u, v); };
    const float centre = shared_ != nullptr ? read_window(from_shared) : read_window(from_texture);
    compute_weights(patch, centre, context_.window);
  }

 private:
  // Beyond the image's border it repeats the edge.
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
