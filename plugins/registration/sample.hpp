// A few points of a cloud, by which the job judges a pose.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "plugins/registration/search.hpp"

namespace registration {

using Vector3 = std::array<double, 3>;

// Of the first cloud.
std::vector<Vector3> sample_of(const Clouds& cloud, std::size_t most);

// The median distance from the median, which stray points cannot change.
double radius_of(const std::vector<Vector3>& points);

Vector3 moved_by(std::span<const double> pose, const Vector3& point);
Vector3 moved_back_by(std::span<const double> pose, const Vector3& point);

}  // namespace registration
