// Projects a Gaussian as in Zwicker et al., "EWA splatting", IEEE TVCG 8, 2002.
#include "plugins/splat/reference/footprint.hpp"

#include <Eigen/Geometry>
#include <numbers>
#include <unsupported/Eigen/AutoDiff>
#include <utility>

// Left to itself, GCC inlines too little of Eigen's expressions. But with the sanitizers' instrumentation,
// inlining all of them takes many minutes.
#ifdef TUNE_ADDRESS_SANITIZER
#define SPLAT_FLATTEN
#else
#define SPLAT_FLATTEN [[gnu::flatten]]
#endif

namespace splat {
namespace {

// Within these distances of a clamp, rounding decides on which side single precision lands.
constexpr double margin_epsilon = 1e-6;
constexpr double colour_epsilon = 1e-5;

using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<double, colour_offset + 1, 1>>;

// From the recurrences of Legendre's functions, with Condon and Shortley's signs.
template <class T>
std::array<T, max_coefficients> harmonics_along(const Eigen::Matrix<T, 3, 1>& direction) {
  std::array<T, max_coefficients> values;
  T cosine(1.0);
  T sine(0.0);
  double first = 1 / std::sqrt(4 * std::numbers::pi);
  for (int m = 0; m < 4; ++m) {
    T previous(0.0);
    T legendre(m == 0 ? first : first * std::numbers::sqrt2);
    for (int l = m; l < 4; ++l) {
      values.at(l * l + l - m) = legendre * sine;
      values.at(l * l + l + m) = legendre * cosine;
      const auto factor = [&](int degree) {
        return std::sqrt((degree * degree - m * m) / std::abs(4.0 * degree * degree - 1));
      };
      const T next = (direction.z() * legendre - factor(l) * previous) / factor(l + 1);
      previous = std::exchange(legendre, next);
    }
    first *= -std::sqrt((2 * m + 3.0) / (2 * m + 2));
    const T next_cosine = direction.x() * cosine - direction.y() * sine;
    sine = T(direction.x() * sine + direction.y() * cosine);
    cosine = next_cosine;
  }
  return values;
}

template <class T>
struct Projected {
  std::array<T, footprint_size> footprint;  // With a colour that may be negative.
  std::array<T, max_coefficients> harmonics;
  bool at_margin = false;
};

template <class T>
Projected<T> projected(const std::array<T, colour_offset>& parameters, const Model& model,
                       const Camera& camera, int gaussian) {
  using std::exp;
  using Column = Eigen::Matrix<T, 3, 1>;
  Projected<T> result;
  const Eigen::Matrix3d axes = Eigen::Matrix3f::Map(&camera.axes[0][0]).transpose().cast<double>();
  const Column offset =
      Column(&parameters[position_offset]) - Eigen::Vector3f::Map(&camera.position[0]).cast<double>();
  const Column in_camera = axes.lazyProduct(offset);
  Eigen::Matrix<T, 2, 3> jacobian = Eigen::Matrix<T, 2, 3>::Zero();
  for (int i = 0; i < 2; ++i) {
    const int side = i == 0 ? camera.width : camera.height;
    const double limit = double{view_margin} * side / (2 * camera.focal);
    const T tangent = in_camera[i] / in_camera.z();
    result.footprint.at(i) = double{camera.focal} * tangent + (side - 1) / 2.0;
    const auto is_near = [&](double bound) {
      return tangent > bound - margin_epsilon && tangent < bound + margin_epsilon;
    };
    result.at_margin |= is_near(limit) || is_near(-limit);
    jacobian(i, i) = double{camera.focal} / in_camera.z();
    jacobian(i, 2) = -jacobian(i, i) * std::clamp(tangent, T(-limit), T(limit));
  }
  const Eigen::Quaternion<T> rotation(parameters[rotation_offset], parameters[rotation_offset + 1],
                                      parameters[rotation_offset + 2], parameters[rotation_offset + 3]);
  const Eigen::Matrix<T, 2, 3> world_jacobian = jacobian.lazyProduct(axes);
  Eigen::Matrix<T, 2, 3> m = world_jacobian.lazyProduct(rotation.normalized().toRotationMatrix());
  for (int axis = 0; axis < 3; ++axis) m.col(axis) *= T(exp(parameters.at(scale_offset + axis)));
  const T xx = m.row(0).squaredNorm() + double{blur};
  const T xy = m.row(0).dot(m.row(1));
  const T yy = m.row(1).squaredNorm() + double{blur};
  const T determinant = xx * yy - xy * xy;
  result.footprint[footprint_conic] = yy / determinant;
  result.footprint[footprint_conic + 1] = -xy / determinant;
  result.footprint[footprint_conic + 2] = xx / determinant;
  result.footprint[footprint_opacity] = 1.0 / (1.0 + exp(-parameters[opacity_offset]));
  result.harmonics = harmonics_along<T>(offset.normalized());
  for (int channel = 0; channel < 3; ++channel) {
    T& colour = result.footprint.at(footprint_colour + channel);
    colour = T(double{colour_bias});
    for (int k = 0; k < model.coefficients; ++k)
      colour += result.harmonics.at(k) * double{model(colour_offset + 3 * k + channel, gaussian)};
  }
  return result;
}

}  // namespace

SPLAT_FLATTEN Footprint footprint_of(const Model& model, const Camera& camera, int gaussian) {
  std::array<double, colour_offset> parameters{};
  for (int i = 0; i < colour_offset; ++i) parameters.at(i) = model(i, gaussian);
  Footprint footprint = projected(parameters, model, camera, gaussian).footprint;
  for (int i = footprint_colour; i < footprint_size; ++i) footprint.at(i) = std::max(footprint.at(i), 0.0);
  return footprint;
}

SPLAT_FLATTEN FootprintJacobian footprint_jacobian(const Model& model, const Camera& camera, int gaussian) {
  std::array<Dual, colour_offset> parameters;
  for (int i = 0; i < colour_offset; ++i) parameters.at(i) = Dual(model(i, gaussian), colour_offset + 1, i);
  const Projected<Dual> result = projected(parameters, model, camera, gaussian);
  FootprintJacobian jacobian;
  jacobian.at_clamp_boundary = result.at_margin;
  for (int k = 0; k < max_coefficients; ++k) jacobian.harmonics.at(k) = result.harmonics.at(k).value();
  for (int i = 0; i < footprint_size; ++i) {
    const Dual& entry = result.footprint.at(i);
    if (i >= footprint_colour) {
      jacobian.at_clamp_boundary |= std::abs(entry.value()) < colour_epsilon;
      jacobian.channel_clamped.at(i - footprint_colour) = entry.value() <= 0;
      if (entry.value() <= 0) continue;
    }
    for (int by = 0; by < colour_offset; ++by) jacobian.by_geometry.at(by).at(i) = entry.derivatives()[by];
  }
  return jacobian;
}

}  // namespace splat
