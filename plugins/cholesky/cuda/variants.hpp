// The variants that run on CUDA.
#pragma once

#include "plugins/cholesky/workload.hpp"

namespace cholesky {

template <class T>
void add_cuda_variants(tune::Problem& problem, const Workload<T>& workload);

// cuSOLVER's, if it is installed. The one that suits the batch comes first, and so is the default.
template <class T>
void add_vendor_variants(tune::Problem& problem, const Workload<T>& workload);

// Adds the parameter matrices_per_launch, whose 0 means all.
tune::Variant& batched_variant(tune::Problem& problem, const char* name, Shape shape);
std::size_t matrices_per_launch(const tune::Trial& trial, Shape shape);

}  // namespace cholesky
