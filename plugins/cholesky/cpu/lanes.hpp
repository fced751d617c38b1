// Factors as many matrices at once as a vector has lanes.
#pragma once

#include "plugins/cholesky/cpu/strips.hpp"

namespace cholesky {

// `panel` columns, 1, 2 or 4, share each pass over the finished ones. `scratch` has `strips.bytes()`.
void factor_in_lanes(float* matrices, const Strips& strips, std::size_t count, int panel, float* scratch);
void factor_in_lanes(double* matrices, const Strips& strips, std::size_t count, int panel, double* scratch);

}  // namespace cholesky
