// From a Gaussian to its splat, and from the splat's sums back to the Gaussian's gradient.
#pragma once

#include <numbers>

#include "plugins/splat/algorithm/harmonics.hpp"
#include "plugins/splat/algorithm/splat.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace splat {

constexpr float ln_2 = std::numbers::ln2_v<float>;

// What both directions need. The splat's covariance is M M' + blur, where M has the rows `across` and `down`.
struct Geometry {
  Triple direction;  // From the camera.
  float inverse_distance;
  float inverse_depth;
  float slopes[2];  // x and y over the depth.
  float held[2];    // The same, within the view's margin.
  Triple lens[2];   // Pixels per unit of the world: the projection's Jacobian.
  float w;          // With `axis`, the unit quaternion.
  Triple axis;
  float inverse_length;
  Triple scales;
  Triple across;
  Triple down;
  float opacity;

  TUNE_HOST_DEVICE Geometry(const Model& model, const Camera& camera,
                            int gaussian) {  // NOLINT(*-member-init): all are set.
    const Triple offset = triple_at(model, position_at, gaussian) - triple_of(camera.position);
    const Triple logarithms = triple_at(model, scale_at, gaussian);
    w = model(rotation_at, gaussian);
    axis = triple_at(model, rotation_at + 1, gaussian);
    opacity = 1 / (1 + expf(-model(opacity_at, gaussian)));
    inverse_distance = 1 / sqrtf(dot(offset, offset));
    direction = offset * inverse_distance;
    inverse_depth = 1 / dot(offset, triple_of(camera.axes[2]));
    for (int i = 0; i < 2; ++i) {
      const float limit =
          view_margin * static_cast<float>(i == 0 ? camera.width : camera.height) / (2 * camera.focal);
      slopes[i] = dot(offset, triple_of(camera.axes[i])) * inverse_depth;
      held[i] = clamped(slopes[i], -limit, limit);
      lens[i] =
          (triple_of(camera.axes[i]) - triple_of(camera.axes[2]) * held[i]) * (camera.focal * inverse_depth);
    }
    inverse_length = 1 / sqrtf(w * w + dot(axis, axis));
    w *= inverse_length;
    axis = axis * inverse_length;
    scales = {expf(logarithms.x), expf(logarithms.y), expf(logarithms.z)};
    across = turned(lens[0], -1) * scales;
    down = turned(lens[1], -1) * scales;
  }

  // By the rotation, or with a `sense` of -1 by its inverse.
  [[nodiscard]] TUNE_HOST_DEVICE Triple turned(const Triple& vector, float sense) const {
    return vector + cross(axis, cross(axis, vector) + vector * (sense * w)) * 2;
  }
};

TUNE_HOST_DEVICE Splat project(const Model& model, const Camera& camera, int gaussian) {
  const Geometry seen(model, camera, gaussian);
  // The determinant as a sum of squares, which cannot cancel.
  const Triple normal = cross(seen.across, seen.down);
  const float variance_y = dot(seen.down, seen.down) + blur;
  const float determinant = dot(normal, normal) + blur * (dot(seen.across, seen.across) + variance_y);
  Splat splat;
  splat.x = camera.focal * seen.slopes[0] + 0.5F * static_cast<float>(camera.width - 1);
  splat.y = camera.focal * seen.slopes[1] + 0.5F * static_cast<float>(camera.height - 1);
  splat.p = sqrtf(variance_y / (2 * ln_2 * determinant));
  splat.q = -splat.p * dot(seen.across, seen.down) / variance_y;
  splat.r = 1 / sqrtf(2 * ln_2 * variance_y);
  splat.level = log2f(seen.opacity);
  Triple colour{0.5F, 0.5F, 0.5F};
  for_each_harmonic(seen.direction, [&](int index, float value, const Triple& /*gradient*/) {
    colour = colour + coefficient_of(model, index, gaussian) * value;
  });
  splat.colour = {colour.x > 0 ? colour.x : 0, colour.y > 0 ? colour.y : 0, colour.z > 0 ? colour.z : 0};
  return camera.depth_of(model, gaussian) > camera.near && splat.p > 0 ? splat : Splat();
}

// The gradient of the numbers before colour_at, with what reaches the position through the `colour`.
TUNE_HOST_DEVICE void geometry_gradient(const Geometry& seen, const Camera& camera, const Splat& splat,
                                        const float* sums, const Triple& colour,
                                        float (&gradient)[colour_at]) {
  // With L = (p q; 0 r) and S the second moments, the derivative by M is (2 ln 2)^2 L' S L M.
  const Triple u = (seen.across * splat.p + seen.down * splat.q) * (4 * ln_2 * ln_2);
  const Triple v = seen.down * (splat.r * 4 * ln_2 * ln_2);
  const Triple by_u = u * sums[3] + v * sums[4];
  const Triple by_rows[2] = {by_u * splat.p, by_u * splat.q + (u * sums[4] + v * sums[5]) * splat.r};
  const float by_centre[2] = {2 * ln_2 * splat.p * sums[1],
                              2 * ln_2 * (splat.q * sums[1] + splat.r * sums[2])};

  const Triple forward = triple_of(camera.axes[2]);
  Triple position = (colour - seen.direction * dot(colour, seen.direction)) * seen.inverse_distance;
  Triple torque{0, 0, 0};
  for (int i = 0; i < 2; ++i) {
    const Triple by_lens = seen.turned(by_rows[i] * seen.scales, 1);
    const float through_shape =
        seen.held[i] == seen.slopes[i] ? seen.inverse_depth * dot(by_lens, forward) : 0;
    const Triple along = (triple_of(camera.axes[i]) - forward * seen.slopes[i]) *
                         (camera.focal * (by_centre[i] - through_shape));
    position = position + (along - forward * dot(by_lens, seen.lens[i])) * seen.inverse_depth;
    torque = torque + cross(by_lens, seen.lens[i]);
  }
  // A turn by a small vector t adds (0, t) q / 2 to the quaternion q.
  torque = torque * (2 * seen.inverse_length);
  const auto put = [&](int number, const Triple& values) {
    gradient[number] = values.x;
    gradient[number + 1] = values.y;
    gradient[number + 2] = values.z;
  };
  put(position_at, position);
  put(scale_at, by_rows[0] * seen.across + by_rows[1] * seen.down);
  gradient[rotation_at] = -dot(torque, seen.axis);
  put(rotation_at + 1, torque * seen.w + cross(torque, seen.axis));
  gradient[opacity_at] = sums[0] * (1 - seen.opacity);
}

// Gives `sink(gaussian, first number, array)` all of the gradient. The sink may change the numbers that it is
// given.
template <class Sink>
TUNE_HOST_DEVICE void project_back(const Model& model, const Camera& camera, int gaussian, const Splat& splat,
                                   const float* sums, const Sink& sink) {
  const Geometry seen(model, camera, gaussian);
  const Triple by_colour{splat.colour.x > 0 ? sums[6] : 0, splat.colour.y > 0 ? sums[7] : 0,
                         splat.colour.z > 0 ? sums[8] : 0};
  Triple by_direction{0, 0, 0};
  for_each_harmonic(seen.direction, [&](int index, float /*value*/, const Triple& gradient) {
    by_direction = by_direction + gradient * dot(by_colour, coefficient_of(model, index, gaussian));
  });
  float gradient[colour_at] = {};
  if (splat.drawn()) geometry_gradient(seen, camera, splat, sums, by_direction, gradient);
  sink(gaussian, 0, gradient);
  for_each_harmonic(splat.drawn() ? seen.direction : Triple{0, 0, 0}, [&](int index, float value,
                                                                          const Triple& /*gradient*/) {
    const float channels[3] = {by_colour.x * value, by_colour.y * value, by_colour.z * value};
    if (index < model.coefficients) sink(gaussian, colour_at + 3 * index, channels);
  });
}

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
