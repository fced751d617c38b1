// Factors as many matrices at once as a vector has lanes.
#pragma once

#include <cstddef>

namespace cholesky {

// The scratch memory that one thread needs.
std::size_t interleaved_bytes(std::size_t n);

// `panel` columns, 1, 2 or 4, share each pass over the finished ones.
void factor_in_lanes(float* matrices, std::size_t n, std::size_t count, int panel, float* scratch);
void factor_in_lanes(double* matrices, std::size_t n, std::size_t count, int panel, double* scratch);

}  // namespace cholesky
