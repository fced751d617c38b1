// G G' in double precision: plain loops for small matrices, BLAS for large ones.
#include "plugins/cholesky/gram.hpp"

#include <cblas.h>

#include "base/parallel.hpp"
#include "plugins/common/host_device.hpp"

namespace cholesky {
namespace {

constexpr std::size_t largest_plain_order = 200;
constexpr std::size_t elements_per_task = 1 << 16;

void plain_gram(std::size_t n, const double* __restrict factor, double* __restrict product) {
  for (std::size_t column = 0; column < n; ++column) {
    double* sums = product + column * n;
    std::fill(sums + column, sums + n, 0.0);
    for (std::size_t k = 0; k < n; ++k) {
      const double* terms = factor + k * n;
      if (terms[column] == 0) continue;
      for (std::size_t row = column; row < n; ++row) sums[row] += terms[row] * terms[column];
    }
  }
}

}  // namespace

void for_each_gram(Shape shape, const FillFactor& fill, const UseProduct& use) {
  const bool plain = shape.n <= largest_plain_order;
  // BLAS has threads of its own.
  const std::size_t per_task = plain ? elements_per_task / shape.each() : shape.batch;
  tune::parallel_for(common::ceil_div(shape.batch, per_task), [&](std::size_t task) {
    std::vector<double> factor(shape.each());
    std::vector<double> product(shape.each());
    const auto n = static_cast<blasint>(shape.n);
    const std::size_t end = std::min(shape.batch, (task + 1) * per_task);
    for (std::size_t matrix = task * per_task; matrix < end; ++matrix) {
      fill(matrix, factor);
      if (plain) {
        plain_gram(shape.n, factor.data(), product.data());
      } else {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, 1, factor.data(), n, 0, product.data(), n);
      }
      use(matrix, product);
    }
  });
}

}  // namespace cholesky
