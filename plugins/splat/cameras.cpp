// Places the cameras.
#include "plugins/splat/cameras.hpp"

#include <Eigen/Geometry>

#include "plugins/common/input.hpp"
#include "plugins/common/random.hpp"

namespace splat {
namespace {

using Vector = Eigen::Vector3d;

// Captured scenes have stray Gaussians far out, so the frame leaves this share out on each side.
constexpr double stray_share = 0.02;

double quantile_of(std::vector<double> values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

// Of a sample of the Gaussians' positions.
template <class Measure>
std::vector<double> measured(const Model& model, const Measure& measure) {
  std::vector<double> values;
  for (const std::size_t index : common::spread_over(model.gaussians, 100'000)) {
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
    middle[axis] = (quantile_of(along, stray_share) + quantile_of(along, 1 - stray_share)) / 2;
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
Vector framing_position(const Model& model, const Camera& lens, const Vector& target, const Vector& up) {
  const Vector forward = std::abs(up.normalized().z()) > 0.9 ? Vector::UnitY() : Vector::UnitZ();
  const Eigen::Matrix3d axes = axes_along(forward, up);
  const std::vector<double> needed = measured(model, [&](const Vector& position, int gaussian) {
    const Vector seen = axes * (position - target);
    const double size = 3 * std::exp(std::max({model(scale_at, gaussian), model(scale_at + 1, gaussian),
                                               model(scale_at + 2, gaussian)}));
    return 2 * lens.focal *
               std::max((std::abs(seen.x()) + size) / lens.width, (std::abs(seen.y()) + size) / lens.height) -
           seen.z();
  });
  return target -
         forward * std::max(1.15 * quantile_of(needed, 1 - stray_share), 1e-3 * (1e-3 + target.norm()));
}

}  // namespace

std::vector<Camera> place_cameras(const Viewpoint& viewpoint, const Model& model, int views) {
  const Vector up(viewpoint.up.data());
  const Vector target = viewpoint.target ? Vector(viewpoint.target->data()) : middle_of_model(model);
  const Vector first = viewpoint.position ? Vector(viewpoint.position->data())
                                          : framing_position(model, viewpoint.lens, target, up);
  const double distance = (target - first).norm();
  if (distance < 1e-9) common::refuse("camera", "it is at look_at; move one of them");
  const Eigen::Matrix3d level = axes_along(target - first, up);
  std::vector<Camera> cameras(views, viewpoint.lens);
  for (int view = 0; view < views; ++view) {
    const double radius = view == 0 ? 0 : 0.03 * distance;
    const Vector position = first + level.transpose() * Vector(std::cos(view), std::sin(view), 0) * radius;
    Camera& camera = cameras[view];
    Eigen::Map<Eigen::Matrix<float, 3, 3, Eigen::RowMajor>>(&camera.axes[0][0]) =
        axes_along(target - position, up).cast<float>();
    Eigen::Vector3f::Map(&camera.position[0]) = position.cast<float>();
    if (camera.near == 0) camera.near = static_cast<float>(std::min(0.2, distance / 10));
  }
  return cameras;
}

}  // namespace splat
