// Places the cameras.
#include "plugins/splat/cameras.hpp"

#include <Eigen/Geometry>

#include "plugins/common/input.hpp"
#include "plugins/common/spread.hpp"

namespace splat {
namespace {

using Vector = Eigen::Vector3d;

// Captured scenes have stray Gaussians far out, so the frame leaves this share out on each side.
constexpr double outlier_share = 0.02;
constexpr std::size_t max_sampled_gaussians = 100'000;
constexpr double framing_margin = 1.15;  // Times the distance at which the model just fits.
// The radius of the training views' circle, over the distance to the target.
constexpr double orbit_share = 0.03;
constexpr double default_near = 0.2;

double quantile_of(std::vector<double> values, double share) {
  const auto nth = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// Of a sample of the Gaussians' positions.
template <class Measure>
std::vector<double> measured(const Model& model, const Measure& measure) {
  std::vector<double> values;
  for (const std::size_t index : common::spread_over(model.gaussians, max_sampled_gaussians)) {
    const auto gaussian = static_cast<int>(index);
    values.push_back(measure(Vector(model(0, gaussian), model(1, gaussian), model(2, gaussian)), gaussian));
  }
  return values;
}

Vector middle_of_model(const Model& model) {
  Vector middle;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> along =
        measured(model, [&](const Vector& position, int /*gaussian*/) { return position[axis]; });
    middle[axis] = (quantile_of(along, outlier_share) + quantile_of(along, 1 - outlier_share)) / 2;
  }
  return middle;
}

// Right, down and forward.
Eigen::Matrix3d axes_along(const Vector& forward, const Vector& up) {
  const Vector right = forward.normalized().cross(up.normalized());
  if (right.norm() < 1e-6) common::refuse("up", "the camera looks along it; give another direction");
  Eigen::Matrix3d axes;
  axes.row(0) = right.normalized();
  axes.row(2) = forward.normalized();
  axes.row(1) = axes.row(2).cross(axes.row(0));
  return axes;
}

// It looks along z, or along y if z is up.
Vector framing_position(const Model& model, const Camera& intrinsics, const Vector& target,
                        const Vector& up) {
  const Vector forward = std::abs(up.normalized().z()) > 0.9 ? Vector::UnitY() : Vector::UnitZ();
  const Eigen::Matrix3d axes = axes_along(forward, up);
  const std::vector<double> needed = measured(model, [&](const Vector& position, int gaussian) {
    const Vector in_camera = axes * (position - target);
    const double size =
        3 * std::exp(std::max({model(scale_offset, gaussian), model(scale_offset + 1, gaussian),
                               model(scale_offset + 2, gaussian)}));
    // The distance from the target at which three standard deviations of this Gaussian are in the picture.
    const double extent = std::max((std::abs(in_camera.x()) + size) / intrinsics.width,
                                   (std::abs(in_camera.y()) + size) / intrinsics.height);
    return 2 * intrinsics.focal * extent - in_camera.z();
  });
  const double distance = framing_margin * quantile_of(needed, 1 - outlier_share);
  // Single precision must be able to tell the camera from the target.
  const double min_distance = 1e-3 * (1e-3 + target.norm());
  return target - forward * std::max(distance, min_distance);
}

}  // namespace

std::vector<Camera> place_cameras(const Viewpoint& viewpoint, const Model& model, int views) {
  const Vector up(viewpoint.up.data());
  const Vector target = viewpoint.target ? Vector(viewpoint.target->data()) : middle_of_model(model);
  const Vector first = viewpoint.position ? Vector(viewpoint.position->data())
                                          : framing_position(model, viewpoint.intrinsics, target, up);
  const double distance = (target - first).norm();
  if (distance < 1e-9) common::refuse("camera", "it is at look_at; move one of them");
  const Eigen::Matrix3d first_axes = axes_along(target - first, up);
  std::vector<Camera> cameras(views, viewpoint.intrinsics);
  for (int view = 0; view < views; ++view) {
    const double radius = view == 0 ? 0 : orbit_share * distance;
    const Vector position =
        first + first_axes.transpose() * Vector(std::cos(view), std::sin(view), 0) * radius;
    Camera& camera = cameras[view];
    Eigen::Map<Eigen::Matrix<float, 3, 3, Eigen::RowMajor>>(&camera.axes[0][0]) =
        axes_along(target - position, up).cast<float>();
    Eigen::Vector3f::Map(&camera.position[0]) = position.cast<float>();
    if (camera.near == 0) camera.near = static_cast<float>(std::min(default_near, distance / 10));
  }
  return cameras;
}

}  // namespace splat
