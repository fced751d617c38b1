// Random, well-conditioned matrices.
#include <numbers>

#include "base/random.hpp"
#include "plugins/cholesky/gram.hpp"
#include "plugins/cholesky/workload.hpp"

namespace cholesky {
namespace {

// The Box-Muller transform.
void fill_normal(const tune::CounterRandom& draws, std::span<double> values) {
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const float length = std::sqrt(-2 * std::log(1 - draws.unit(i)));
    const float angle = 2 * std::numbers::pi_v<float> * draws.unit(i + 1);
    values[i] = length * std::cos(angle);
    if (i + 1 < values.size()) values[i + 1] = length * std::sin(angle);
  }
}

}  // namespace

template <class T>
std::vector<T> generate(Shape shape, std::uint64_t seed) {
  const std::size_t n = shape.n;
  std::vector<T> values(shape.batch * shape.each());
  for_each_gram(
      shape, [&](std::size_t matrix, std::span<double> factor) { fill_normal({seed, matrix}, factor); },
      [&](std::size_t matrix, std::span<const double> product) {
        T* a = &values[matrix * shape.each()];
        for (std::size_t column = 0; column < n; ++column) {
          for (std::size_t row = column; row < n; ++row) {
            double value = product[column * n + row] / static_cast<double>(n);
            if (row == column) value += 1;
            a[column * n + row] = static_cast<T>(value);
            a[row * n + column] = static_cast<T>(value);
          }
        }
      });
  return values;
}

template <class T>
void scale_matrices(Shape shape, Scaling scaling, std::uint64_t seed, std::span<T> values) {
  if (scaling == Scaling::none) return;
  constexpr int max_exponent = 16;
  const std::size_t n = shape.n;
  std::vector<int> exponents(n, scaling == Scaling::large ? max_exponent : -max_exponent);
  tune::Random random(seed);
  for (std::size_t matrix = 0; matrix < shape.batch; ++matrix) {
    if (scaling == Scaling::by_row) {
      for (int& exponent : exponents)
        exponent = static_cast<int>(random.below(2 * max_exponent + 1)) - max_exponent;
    }
    const std::span<T> a = values.subspan(matrix * shape.each(), shape.each());
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::ldexp(a[i], exponents[i / n] + exponents[i % n]);
  }
}

template void scale_matrices(Shape, Scaling, std::uint64_t, std::span<float>);
template void scale_matrices(Shape, Scaling, std::uint64_t, std::span<double>);
template std::vector<float> generate(Shape, std::uint64_t);
template std::vector<double> generate(Shape, std::uint64_t);

}  // namespace cholesky
