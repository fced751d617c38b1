// Models and cameras, and the constants that define a picture and a training step.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "plugins/common/host_device.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace splat {

// As in Kerbl et al., "3D Gaussian splatting for real-time radiance field rendering", SIGGRAPH 2023, and its
// code.
constexpr float least_alpha = 1.0F / 255;
constexpr float most_alpha = 0.99F;
constexpr float least_light = 1e-4F;  // A pixel that lets less through may stop.
constexpr float blur = 0.3F;          // Added to the variances, in square pixels.
constexpr float view_margin =
    1.3F;  // Past this share of the field of view, a Gaussian's shape stops changing.
constexpr double momentum_decay = 0.9;
constexpr double variance_decay = 0.999;
constexpr float adam_epsilon = 1e-15F;

// Where each kind of a Gaussian's numbers starts. They are a trained file's: scales as logarithms, the
// rotation as a quaternion (w, x, y, z) of any length, opacity as a logit, and spherical harmonics by
// coefficient and channel.
constexpr int position_at = 0;
constexpr int scale_at = 3;
constexpr int rotation_at = 6;
constexpr int opacity_at = 10;
constexpr int colour_at = 11;
constexpr int max_coefficients = 16;

TUNE_HOST_DEVICE constexpr float learning_rate(int number) {
  if (number >= colour_at) return number < colour_at + 3 ? 2.5e-3F : 1.25e-4F;
  if (number >= rotation_at) return number < opacity_at ? 1e-3F : 0.05F;
  return number < scale_at ? 1.6e-4F : 5e-3F;
}

// By number and Gaussian.
struct Model {
  const float* values = nullptr;
  int gaussians = 0;
  int coefficients = 1;

  [[nodiscard]] TUNE_HOST_DEVICE int numbers() const { return colour_at + 3 * coefficients; }
  [[nodiscard]] TUNE_HOST_DEVICE std::size_t place(int number, int gaussian) const {
    return static_cast<std::size_t>(number) * gaussians + gaussian;
  }
  [[nodiscard]] TUNE_HOST_DEVICE std::size_t size() const { return place(numbers(), 0); }
  TUNE_HOST_DEVICE float operator()(int number, int gaussian) const {
    return values[place(number, gaussian)];
  }
};

// Its pictures are stored by channel, row and column.
struct Camera {
  float axes[3][3] = {};  // Right, down and forward.
  float position[3] = {};
  float focal = 0;
  float near = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] TUNE_HOST_DEVICE std::size_t pixels() const {
    return static_cast<std::size_t>(width) * height;
  }

  // Gaussians are blended in the order of this very number, and then of their indices. Any other rounding
  // would swap neighbours, which changes pixels visibly.
  [[nodiscard]] TUNE_HOST_DEVICE float depth_of(const Model& model, int gaussian) const {
    float depth = 0;
    for (int i = 0; i < 3; ++i)
      depth = fmaf(axes[2][i], model(position_at + i, gaussian) - position[i], depth);
    return depth;
  }
};

// What training records of a view.
constexpr int loss_at = 0;      // The mean absolute difference to the photo.
constexpr int checksum_at = 1;  // Of the photo, as it was read.
constexpr int record_numbers = 2;

TUNE_HOST_DEVICE unsigned checksum_term(std::size_t place, std::uint8_t value) {
  return (static_cast<unsigned>(place) % 251 + 1) * value;
}

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
