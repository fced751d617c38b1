// Samples a cloud, measures it and moves its points.
#include "plugins/registration/sample.hpp"

#include <algorithm>
#include <cmath>

#include "plugins/common/spread.hpp"
#include "plugins/registration/fit.hpp"

namespace registration {
namespace {

template <class Measure>
double median_over(const std::vector<Vector3>& points, const Measure& measure) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), measure);
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

}  // namespace

std::vector<Vector3> sample_of(const Clouds& cloud, std::size_t most) {
  std::vector<Vector3> sample;
  for (const std::size_t i : common::spread_over(cloud.points, most))
    sample.push_back({cloud.row(0, 0)[i], cloud.row(0, 1)[i], cloud.row(0, 2)[i]});
  return sample;
}

double radius_of(const std::vector<Vector3>& points) {
  Vector3 middle{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    middle.at(axis) = median_over(points, [&](const Vector3& point) { return point.at(axis); });
  return median_over(points, [&](const Vector3& point) {
    return std::hypot(point[0] - middle[0], point[1] - middle[1], point[2] - middle[2]);
  });
}

Vector3 moved_by(std::span<const double> pose, const Vector3& point) {
  Vector3 moved{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double* row = &pose[pose_columns * axis];
    moved.at(axis) = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
  }
  return moved;
}

Vector3 moved_back_by(std::span<const double> pose, const Vector3& point) {
  Vector3 moved{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double* row = &pose[pose_columns * axis];
    for (std::size_t i = 0; i < 3; ++i) moved.at(i) += row[i] * (point.at(axis) - row[3]);
  }
  return moved;
}

}  // namespace registration
