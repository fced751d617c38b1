// The problem: a batch of symmetric positive definite matrices, each factored in place as A = L L'.
#pragma once

#include <tune/problem.hpp>

#include "plugins/cholesky/shape.hpp"

namespace cholesky {

// As in LAPACK, a matrix is stored by columns, its lower triangle becomes L, and the rest may be overwritten.
template <class T>
struct Workload {
  Shape shape;
  tune::Output<T> matrices;
};

// `origin` names the file that the values are from; it is empty if they are generated.
template <class T>
Workload<T> declare_workload(tune::Problem& problem, Shape shape, std::vector<T> values,
                             const std::string& origin);

// A = G G' / n + I, with G standard normal.
template <class T>
std::vector<T> generate(Shape shape, std::uint64_t seed);

}  // namespace cholesky
