// Zwicker et al., "EWA splatting", IEEE TVCG 8, 2002.
#include "plugins/splat/reference/footprint.hpp"

#include <Eigen/Geometry>
#include <numbers>
#include <unsupported/Eigen/AutoDiff>
#include <utility>

namespace splat {
namespace {

using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, colour_at + 1, 1>>;

// From the recurrences of Legendre's functions, with Condon and Shortley's signs.
template <class T>
std::array<T, max_coefficients> harmonics_along(const Eigen::Matrix<T, 3, 1>& direction) {
  std::array<T, max_coefficients> values;
  T cosine(1.0);
  T sine(0.0);
  double first = 1 / std::sqrt(4 * std::numbers::pi);
  for (int m = 0; m < 4; ++m) {
    T before(0.0);
    T legendre(m == 0 ? first : first * std::numbers::sqrt2);
    for (int l = m; l < 4; ++l) {
      values.at(l * l + l - m) = legendre * sine;
      values.at(l * l + l + m) = legendre * cosine;
      const auto factor = [&](int degree) {
        return std::sqrt((degree * degree - m * m) / std::abs(4.0 * degree * degree - 1));
      };
      const T next = (direction.z() * legendre - factor(l) * before) / factor(l + 1);
      before = std::exchange(legendre, next);
    }
    first *= -std::sqrt((2 * m + 3.0) / (2 * m + 2));
    const T turned = direction.x() * cosine - direction.y() * sine;
    sine = T(direction.x() * sine + direction.y() * cosine);
    cosine = turned;
  }
  return values;
}

template <class T>
struct Projected {
  std::array<T, footprint_numbers> footprint;  // With a colour that may be negative.
  std::array<T, max_coefficients> harmonics;
  bool at_margin = false;
};

template <class T>
Projected<T> projected(const std::array<T, colour_at>& numbers, const Model& model, const Camera& camera,
                       int gaussian) {
  using std::exp;
  using Vector = Eigen::Matrix<T, 3, 1>;
  Projected<T> result;
  const Eigen::Matrix3d axes = Eigen::Matrix3f::Map(&camera.axes[0][0]).transpose().cast<double>();
  const Vector offset =
      Vector(&numbers[position_at]) - Eigen::Vector3f::Map(&camera.position[0]).cast<double>();
  const Vector seen = axes.lazyProduct(offset);
  Eigen::Matrix<T, 2, 3> jacobian = Eigen::Matrix<T, 2, 3>::Zero();
  for (int i = 0; i < 2; ++i) {
    const int side = i == 0 ? camera.width : camera.height;
    const double limit = double{view_margin} * side / (2 * camera.focal);
    const T slope = seen[i] / seen.z();
    result.footprint.at(i) = double{camera.focal} * slope + (side - 1) / 2.0;
    result.at_margin |=
        (slope > limit - 1e-6 && slope < limit + 1e-6) || (slope > -limit - 1e-6 && slope < 1e-6 - limit);
    jacobian(i, i) = double{camera.focal} / seen.z();
    jacobian(i, 2) = -jacobian(i, i) * std::clamp(slope, T(-limit), T(limit));
  }
  const Eigen::Quaternion<T> rotation(numbers[rotation_at], numbers[rotation_at + 1],
                                      numbers[rotation_at + 2], numbers[rotation_at + 3]);
  const Eigen::Matrix<T, 2, 3> lens = jacobian.lazyProduct(axes);
  Eigen::Matrix<T, 2, 3> root = lens.lazyProduct(rotation.normalized().toRotationMatrix());
  for (int axis = 0; axis < 3; ++axis) root.col(axis) *= T(exp(numbers.at(scale_at + axis)));
  const T xx = root.row(0).squaredNorm() + double{blur};
  const T xy = root.row(0).dot(root.row(1));
  const T yy = root.row(1).squaredNorm() + double{blur};
  const T determinant = xx * yy - xy * xy;
  result.footprint[conic_at] = yy / determinant;
  result.footprint[conic_at + 1] = -xy / determinant;
  result.footprint[conic_at + 2] = xx / determinant;
  result.footprint[peak_at] = 1.0 / (1.0 + exp(-numbers[opacity_at]));
  result.harmonics = harmonics_along<T>(offset.normalized());
  for (int channel = 0; channel < 3; ++channel) {
    T& colour = result.footprint.at(shade_at + channel);
    colour = T(0.5);
    for (int k = 0; k < model.coefficients; ++k)
      colour += result.harmonics.at(k) * double{model(colour_at + 3 * k + channel, gaussian)};
  }
  return result;
}

}  // namespace

Footprint footprint_of(const Model& model, const Camera& camera, int gaussian) {
  std::array<double, colour_at> numbers{};
  for (int i = 0; i < colour_at; ++i) numbers.at(i) = model(i, gaussian);
  Footprint footprint = projected(numbers, model, camera, gaussian).footprint;
  for (int i = shade_at; i < footprint_numbers; ++i) footprint.at(i) = std::max(footprint.at(i), 0.0);
  return footprint;
}

FootprintSlopes footprint_slopes(const Model& model, const Camera& camera, int gaussian) {
  std::array<Dual, colour_at> numbers;
  for (int i = 0; i < colour_at; ++i) numbers.at(i) = Dual(model(i, gaussian), colour_at + 1, i);
  const Projected<Dual> result = projected(numbers, model, camera, gaussian);
  FootprintSlopes slopes;
  slopes.at_kink = result.at_margin;
  for (int k = 0; k < max_coefficients; ++k) slopes.harmonics.at(k) = result.harmonics.at(k).value();
  for (int i = 0; i < footprint_numbers; ++i) {
    const Dual& number = result.footprint.at(i);
    if (i >= shade_at) {
      slopes.at_kink |= std::abs(number.value()) < 1e-5;
      slopes.dark.at(i - shade_at) = number.value() <= 0;
      if (number.value() <= 0) continue;
    }
    for (int by = 0; by < colour_at; ++by) slopes.by_geometry.at(by).at(i) = number.derivatives()[by];
  }
  return slopes;
}

}  // namespace splat
