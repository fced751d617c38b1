// From a Gaussian to its splat, and from the splat's sums back to the Gaussian's gradient.
//
// The projection is the local affine one of Zwicker et al., "EWA splatting", IEEE TVCG 8, 2002. A name `d_x`
// is the loss's derivative by x.
#pragma once

#include <numbers>

#include "plugins/splat/algorithm/harmonics.hpp"
#include "plugins/splat/algorithm/splat.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace splat {

constexpr float ln_2 = std::numbers::ln2_v<float>;

// What the forward and the backward pass both need. The splat's covariance is M M' + blur I, where the 2 x 3
// matrix M is the product of the Jacobian, the Gaussian's rotation and its scales. Arrays of two are for x
// and y.
struct Geometry {
  Vec3 direction;  // From the camera, of length 1.
  float inverse_distance;
  float inverse_depth;
  float tangents[2];          // The centre's x and y in the camera's frame, over its depth.
  float clamped_tangents[2];  // The same, within view_margin.
  Vec3 jacobian[2];           // Pixels per unit of the world.
  float w;                    // With `axis`, the unit quaternion.
  Vec3 axis;
  float inverse_length;  // Of the quaternion as it is stored.
  Vec3 scales;
  Vec3 m_x;  // The rows of M.
  Vec3 m_y;
  float opacity;

  // NOLINTNEXTLINE(*-member-init): all are set.
  TUNE_HOST_DEVICE Geometry(const Model& model, const Camera& camera, int gaussian) {
    const Vec3 offset = load_vec3(model, position_offset, gaussian) - to_vec3(camera.position);
    const Vec3 log_scales = load_vec3(model, scale_offset, gaussian);
    w = model(rotation_offset, gaussian);
    axis = load_vec3(model, rotation_offset + 1, gaussian);
    opacity = 1 / (1 + expf(-model(opacity_offset, gaussian)));

    inverse_distance = 1 / sqrtf(dot(offset, offset));
    direction = offset * inverse_distance;
    const Vec3 forward = to_vec3(camera.axes[2]);
    inverse_depth = 1 / dot(offset, forward);
    for (int i = 0; i < 2; ++i) {
      const int side = i == 0 ? camera.width : camera.height;
      const float limit = view_margin * static_cast<float>(side) / (2 * camera.focal);
      const Vec3 image_axis = to_vec3(camera.axes[i]);
      tangents[i] = dot(offset, image_axis) * inverse_depth;
      clamped_tangents[i] = clamped(tangents[i], -limit, limit);
      jacobian[i] = (image_axis - forward * clamped_tangents[i]) * (camera.focal * inverse_depth);
    }

    inverse_length = 1 / sqrtf(w * w + dot(axis, axis));
    w *= inverse_length;
    axis = axis * inverse_length;
    scales = {expf(log_scales.x), expf(log_scales.y), expf(log_scales.z)};
    m_x = unrotate(jacobian[0]) * scales;
    m_y = unrotate(jacobian[1]) * scales;
  }

  // By the Gaussian's rotation, and by its inverse.
  [[nodiscard]] TUNE_HOST_DEVICE Vec3 rotate(const Vec3& vector) const {
    return vector + cross(axis, cross(axis, vector) + vector * w) * 2;
  }
  [[nodiscard]] TUNE_HOST_DEVICE Vec3 unrotate(const Vec3& vector) const {
    return vector + cross(axis, cross(axis, vector) + vector * -w) * 2;
  }
};

// A Gaussian that is not beyond the near plane, or whose splat is degenerate, gives a splat that is not
// drawn.
TUNE_HOST_DEVICE Splat project(const Model& model, const Camera& camera, int gaussian) {
  const Geometry geometry(model, camera, gaussian);
  const Vec3& m_x = geometry.m_x;
  const Vec3& m_y = geometry.m_y;
  // The covariance's determinant as a sum of squares (Lagrange's identity), which cannot cancel.
  const Vec3 normal = cross(m_x, m_y);
  const float variance_y = dot(m_y, m_y) + blur;
  const float determinant = dot(normal, normal) + blur * (dot(m_x, m_x) + variance_y);

  Splat splat;
  splat.x = camera.focal * geometry.tangents[0] + 0.5F * static_cast<float>(camera.width - 1);
  splat.y = camera.focal * geometry.tangents[1] + 0.5F * static_cast<float>(camera.height - 1);
  splat.p = sqrtf(variance_y / (2 * ln_2 * determinant));
  splat.q = -splat.p * dot(m_x, m_y) / variance_y;
  splat.r = 1 / sqrtf(2 * ln_2 * variance_y);
  splat.log2_opacity = log2f(geometry.opacity);

  Vec3 colour{colour_bias, colour_bias, colour_bias};
  for_each_harmonic(geometry.direction, [&](int index, float value, const Vec3& /*gradient*/) {
    colour = colour + coefficient_of(model, index, gaussian) * value;
  });
  splat.colour = {common::max(colour.x, 0.0F), common::max(colour.y, 0.0F), common::max(colour.z, 0.0F)};

  const bool visible = camera.depth_of(model, gaussian) > camera.near && splat.p > 0;
  return visible ? splat : Splat();
}

// The gradient of position, scale, rotation and opacity. The colour depends on the position too, through the
// viewing direction: `d_direction` carries that part.
TUNE_HOST_DEVICE void geometry_gradient(const Geometry& geometry, const Camera& camera, const Splat& splat,
                                        const float* sums, const Vec3& d_direction,
                                        float (&gradient)[colour_offset]) {
  // With L = (p q; 0 r) and S the second moments, the derivative by M is (2 ln 2)^2 L' S L M.
  const Vec3 lm_u = (geometry.m_x * splat.p + geometry.m_y * splat.q) * (4 * ln_2 * ln_2);
  const Vec3 lm_v = geometry.m_y * (splat.r * 4 * ln_2 * ln_2);
  const Vec3 slm_u = lm_u * sums[sum_guu] + lm_v * sums[sum_guv];
  const Vec3 d_m[2] = {slm_u * splat.p,
                       slm_u * splat.q + (lm_u * sums[sum_guv] + lm_v * sums[sum_gvv]) * splat.r};
  const float d_centre[2] = {2 * ln_2 * splat.p * sums[sum_gu],
                             2 * ln_2 * (splat.q * sums[sum_gu] + splat.r * sums[sum_gv])};

  // The position acts through the direction, the splat's centre and the Jacobian.
  const Vec3 forward = to_vec3(camera.axes[2]);
  Vec3 d_position =
      (d_direction - geometry.direction * dot(d_direction, geometry.direction)) * geometry.inverse_distance;
  Vec3 torque{0, 0, 0};  // The derivative by a small rotation vector.
  for (int i = 0; i < 2; ++i) {
    const Vec3 d_jacobian = geometry.rotate(d_m[i] * geometry.scales);
    const bool within_margin = geometry.clamped_tangents[i] == geometry.tangents[i];
    const float through_jacobian = within_margin ? geometry.inverse_depth * dot(d_jacobian, forward) : 0;
    const Vec3 through_tangent = (to_vec3(camera.axes[i]) - forward * geometry.tangents[i]) *
                                 (camera.focal * (d_centre[i] - through_jacobian));
    const Vec3 through_depth = forward * dot(d_jacobian, geometry.jacobian[i]);
    d_position = d_position + (through_tangent - through_depth) * geometry.inverse_depth;
    torque = torque + cross(d_jacobian, geometry.jacobian[i]);
  }
  // A rotation by a small vector t adds (0, t) q / 2 to the quaternion q.
  torque = torque * (2 * geometry.inverse_length);

  const auto store = [&](int offset, const Vec3& values) {
    gradient[offset] = values.x;
    gradient[offset + 1] = values.y;
    gradient[offset + 2] = values.z;
  };
  store(position_offset, d_position);
  store(scale_offset, d_m[0] * geometry.m_x + d_m[1] * geometry.m_y);
  gradient[rotation_offset] = -dot(torque, geometry.axis);
  store(rotation_offset + 1, torque * geometry.w + cross(torque, geometry.axis));
  gradient[opacity_offset] = sums[sum_g] * (1 - geometry.opacity);
}

// Gives a sink (see sinks.hpp) the gradient of every parameter of a Gaussian, zeros too. The model is read
// completely before the first call, so the sink may update the parameters in place.
template <class Sink>
TUNE_HOST_DEVICE void project_backward(const Model& model, const Camera& camera, int gaussian,
                                       const Splat& splat, const float* sums, const Sink& sink) {
  const Geometry geometry(model, camera, gaussian);
  // A channel that was clamped at 0 has no gradient.
  const auto unless_clamped = [&](float channel, int sum) { return channel > 0 ? sums[sum] : 0; };
  const Vec3 d_colour{unless_clamped(splat.colour.x, sum_red), unless_clamped(splat.colour.y, sum_green),
                      unless_clamped(splat.colour.z, sum_blue)};
  Vec3 d_direction{0, 0, 0};
  for_each_harmonic(geometry.direction, [&](int index, float /*value*/, const Vec3& gradient) {
    d_direction = d_direction + gradient * dot(d_colour, coefficient_of(model, index, gaussian));
  });

  float gradient[colour_offset] = {};
  if (splat.drawn()) geometry_gradient(geometry, camera, splat, sums, d_direction, gradient);
  sink(gaussian, 0, gradient);

  // A Gaussian at the camera's very position has a direction of NaN, which a d_colour of 0 would not cancel.
  const Vec3 direction = splat.drawn() ? geometry.direction : Vec3{0, 0, 0};
  for_each_harmonic(direction, [&](int index, float value, const Vec3& /*gradient*/) {
    const float d_coefficient[3] = {d_colour.x * value, d_colour.y * value, d_colour.z * value};
    if (index < model.coefficients) sink(gaussian, colour_offset + 3 * index, d_coefficient);
  });
}

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
