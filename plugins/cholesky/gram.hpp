// G G' in double precision, which both the generator and the check need.
#pragma once

#include <functional>
#include <span>

#include "plugins/cholesky/shape.hpp"

namespace cholesky {

using FillFactor = std::function<void(std::size_t matrix, std::span<double> factor)>;
using UseProduct = std::function<void(std::size_t matrix, std::span<const double> product)>;

// For each matrix, on any thread: `fill` writes all of G, and `use` gets the lower triangle of G G'. Both are
// stored by columns.
void for_each_gram(Shape shape, const FillFactor& fill, const UseProduct& use);

}  // namespace cholesky
