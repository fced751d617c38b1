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
constexpr float min_alpha = 1.0F / 255;
constexpr float max_alpha = 0.99F;
constexpr float min_transmittance = 1e-4F;  // Below it, a pixel may stop blending.
// The low-pass filter: this is added to a splat's variances, in square pixels.
constexpr float blur = 0.3F;
// The projection's Jacobian is clamped at this multiple of the field of view.
constexpr float view_margin = 1.3F;
// Added to what the spherical harmonics give, in each channel.
constexpr float colour_bias = 0.5F;

// Adam's beta 1, beta 2 and epsilon.
constexpr double momentum_decay = 0.9;
constexpr double variance_decay = 0.999;
constexpr float adam_epsilon = 1e-15F;

// Where each attribute starts among a Gaussian's parameters. They are stored as in a trained file: scales as
// logarithms, the rotation as a quaternion (w, x, y, z) of any length, opacity as a logit, and spherical
// harmonics by coefficient and then channel.
constexpr int position_offset = 0;
constexpr int scale_offset = 3;
constexpr int rotation_offset = 6;
constexpr int opacity_offset = 10;
constexpr int colour_offset = 11;
constexpr int higher_harmonics_offset = colour_offset + 3;
constexpr int max_coefficients = 16;  // Of degrees 0 to 3.

// The learning rates of Kerbl et al.
TUNE_HOST_DEVICE constexpr float learning_rate(int parameter) {
  constexpr float position_rate = 1.6e-4F;
  constexpr float scale_rate = 5e-3F;
  constexpr float rotation_rate = 1e-3F;
  constexpr float opacity_rate = 0.05F;
  constexpr float base_colour_rate = 2.5e-3F;
  constexpr float higher_harmonics_rate = 1.25e-4F;
  if (parameter < scale_offset) return position_rate;
  if (parameter < rotation_offset) return scale_rate;
  if (parameter < opacity_offset) return rotation_rate;
  if (parameter < colour_offset) return opacity_rate;
  if (parameter < higher_harmonics_offset) return base_colour_rate;
  return higher_harmonics_rate;
}

// A view of a model's values, as a structure of arrays: [parameter][Gaussian].
struct Model {
  const float* values = nullptr;
  int gaussians = 0;
  int coefficients = 1;

  [[nodiscard]] TUNE_HOST_DEVICE int parameters() const { return colour_offset + 3 * coefficients; }
  [[nodiscard]] TUNE_HOST_DEVICE std::size_t index_of(int parameter, int gaussian) const {
    return static_cast<std::size_t>(parameter) * gaussians + gaussian;
  }
  [[nodiscard]] TUNE_HOST_DEVICE std::size_t size() const { return index_of(parameters(), 0); }
  TUNE_HOST_DEVICE float operator()(int parameter, int gaussian) const {
    return values[index_of(parameter, gaussian)];
  }
};

// A pinhole camera. Its pictures are stored as [channel][row][column].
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

  // Gaussians are blended in the order of exactly this value, and then of their indices. Any other rounding
  // would swap neighbours, which changes pixels visibly.
  [[nodiscard]] TUNE_HOST_DEVICE float depth_of(const Model& model, int gaussian) const {
    float depth = 0;
    for (int i = 0; i < 3; ++i)
      depth = fmaf(axes[2][i], model(position_offset + i, gaussian) - position[i], depth);
    return depth;
  }
};

// What training records of a view.
constexpr int loss_offset = 0;      // The mean absolute difference to the photo.
constexpr int checksum_offset = 1;  // Of the photo, as it was read.
constexpr int record_size = 2;

// Weighs a photo's byte by its position, so that a shifted photo has another checksum too.
TUNE_HOST_DEVICE unsigned checksum_term(std::size_t index, std::uint8_t value) {
  constexpr unsigned prime_period = 251;
  return (static_cast<unsigned>(index) % prime_period + 1) * value;
}

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
