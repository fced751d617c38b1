// Checks that an input is positive definite, and that an output is its factor.
#pragma once

#include "plugins/cholesky/shape.hpp"

namespace cholesky {

// Factors in double precision. Throws tune::BadInput, which names the first bad matrix and its pivot.
template <class T>
void require_positive_definite(Shape shape, std::span<const T> matrices, const std::string& origin);

// The backward error that rounding can explain.
template <class T>
double error_limit(std::size_t n, bool random);

// The largest |A - L L'|(i,j) / sqrt(A(i,i) A(j,j)) of all matrices. Throws tune::Wrong if rounding cannot
// explain it; `random` matrices have random rounding errors, and so a tighter limit.
template <class T>
double check_factors(Shape shape, std::span<const T> matrices, std::span<const T> factors, bool random);

}  // namespace cholesky
