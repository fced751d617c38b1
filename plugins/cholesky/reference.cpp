// The plain factorisation that vets the input, and the backward error that judges an output.
#include "plugins/cholesky/reference.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "plugins/cholesky/gram.hpp"
#include "plugins/common/input.hpp"

namespace cholesky {
namespace {

template <class T>
constexpr double unit_roundoff = std::numeric_limits<T>::epsilon() / 2;

constexpr std::size_t reference_panel = 64;

struct BadPivot {
  std::size_t index;
  double value;
};

// A blocked right-looking factorisation: column by column within a panel, whose product BLAS then subtracts
// from the rest. A pivot is bad unless it is more than `min_ratio` times its element of the diagonal.
std::optional<BadPivot> first_bad_pivot(std::size_t n, std::vector<double> a, double min_ratio) {
  std::vector<double> min_pivots(n);
  for (std::size_t j = 0; j < n; ++j) min_pivots[j] = std::max(0.0, min_ratio * a[j * n + j]);
  for (std::size_t start = 0; start < n; start += reference_panel) {
    const std::size_t end = std::min(n, start + reference_panel);
    for (std::size_t j = start; j < end; ++j) {
      const double pivot = a[j * n + j];
      if (!(pivot > min_pivots[j])) return BadPivot{.index = j, .value = pivot};
      for (std::size_t i = j; i < n; ++i) a[j * n + i] /= std::sqrt(pivot);
      for (std::size_t k = j + 1; k < end; ++k) {
        for (std::size_t i = k; i < n; ++i) a[k * n + i] -= a[j * n + i] * a[j * n + k];
      }
    }
    if (end == n) break;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, static_cast<blasint>(n - end), reference_panel, -1,
                &a[start * n + end], static_cast<blasint>(n), 1, &a[end * n + end], static_cast<blasint>(n));
  }
  return std::nullopt;
}

struct WorstElement {
  double error = 0;
  std::size_t row = 0;
  std::size_t column = 0;
  double product = 0;
};

template <class T>
WorstElement worst_element(std::size_t n, const T* a, const T* factor, std::span<const double> product) {
  std::vector<double> scales(n);
  for (std::size_t i = 0; i < n; ++i) scales[i] = 1 / std::sqrt(static_cast<double>(a[i * n + i]));
  WorstElement worst;
  for (std::size_t column = 0; column < n; ++column) {
    // A column with its signs flipped gives the same product.
    const std::size_t diagonal = column * n + column;
    if (!(factor[diagonal] > 0))
      return {.error = HUGE_VAL, .row = column, .column = column, .product = product[diagonal]};
    for (std::size_t row = column; row < n; ++row) {
      const double got = product[column * n + row];
      const double error = std::abs(got - a[column * n + row]) * scales[row] * scales[column];
      if (error <= worst.error) continue;
      worst = {.error = error, .row = row, .column = column, .product = got};
      if (std::isnan(error)) worst.error = HUGE_VAL;
    }
  }
  return worst;
}

}  // namespace

// Higham, "Accuracy and Stability of Numerical Algorithms", theorem 10.5, bounds the error by n + 1 roundings
// whatever the condition number. Random errors grow as the root of that. A GPU's reciprocal square root adds
// up to 16, and in double precision the check's own product rounds as much again.
template <class T>
double error_limit(std::size_t n, bool random) {
  constexpr double rsqrt_roundings = 16;
  auto roundings = static_cast<double>(n + 1);
  if (random) roundings = std::min(roundings, 4 * std::sqrt(roundings));
  const double limit = (rsqrt_roundings + roundings) * unit_roundoff<T>;
  if constexpr (std::is_same_v<T, double>) return 2 * limit;
  return limit;
}

template <class T>
void require_positive_definite(Shape shape, std::span<const T> matrices, const std::string& origin) {
  for (std::size_t matrix = 0; matrix < shape.batch; ++matrix) {
    const std::span<const T> a = matrices.subspan(matrix * shape.each(), shape.each());
    const auto bad = first_bad_pivot(shape.n, {a.begin(), a.end()}, 4 * unit_roundoff<T>);
    if (!bad) continue;
    const char* qualifier = "";
    if (bad->value > 0) qualifier = " to working precision";
    const T diagonal = a[bad->index * (shape.n + 1)];
    const bool may_be_rounding = std::abs(bad->value) < 1e-5 * diagonal;
    const char* advice = "";
    if (std::is_same_v<T, float> && may_be_rounding) advice = "; try --set precision=f64";
    common::refuse(origin, "matrix {} of {} is not positive definite{}: pivot {} of {} is {:g}{}", matrix + 1,
                   shape.batch, qualifier, bad->index + 1, shape.n, bad->value, advice);
  }
}

template <class T>
double check_factors(Shape shape, std::span<const T> matrices, std::span<const T> factors, bool random) {
  const std::size_t n = shape.n;
  std::vector<WorstElement> worst(shape.batch);
  for_each_gram(
      shape,
      [&](std::size_t matrix, std::span<double> factor) {
        std::ranges::copy(factors.subspan(matrix * shape.each(), shape.each()), factor.begin());
        for (std::size_t column = 1; column < n; ++column) std::fill_n(&factor[column * n], column, 0.0);
      },
      [&](std::size_t matrix, std::span<const double> product) {
        worst[matrix] =
            worst_element(n, &matrices[matrix * shape.each()], &factors[matrix * shape.each()], product);
      });
  const double limit = error_limit<T>(n, random);
  const auto is_wrong = [&](const WorstElement& one) { return one.error > limit; };
  const auto first = std::ranges::find_if(worst, is_wrong);
  if (first == worst.end()) return std::ranges::max(worst, {}, &WorstElement::error).error;
  const std::size_t matrix = first - worst.begin();
  const std::size_t at = matrix * shape.each() + first->column * n + first->row;
  std::string cause;
  if (first->row == first->column && !(factors[at] > 0)) {
    cause = fmt::format("L is {:g}, not positive", factors[at]);
  } else {
    cause =
        fmt::format("L L' is {:.9g} and A is {:.9g}, a backward error of {:.2g} against a limit of {:.2g}",
                    first->product, matrices[at], first->error, limit);
  }
  throw tune::Wrong(fmt::format("matrix {}, row {}, column {}: {} ({} of {} matrices are off)", matrix + 1,
                                first->row + 1, first->column + 1, cause,
                                std::ranges::count_if(worst, is_wrong), shape.batch));
}

template double error_limit<float>(std::size_t, bool);
template double error_limit<double>(std::size_t, bool);
template void require_positive_definite(Shape, std::span<const float>, const std::string&);
template void require_positive_definite(Shape, std::span<const double>, const std::string&);
template double check_factors(Shape, std::span<const float>, std::span<const float>, bool);
template double check_factors(Shape, std::span<const double>, std::span<const double>, bool);

}  // namespace cholesky
