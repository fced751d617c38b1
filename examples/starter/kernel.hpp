// The CUDA variant.
#pragma once

#include <tune/problem.hpp>

void add_cuda_variant(tune::Problem& problem, tune::Input<float> x, tune::Output<float> y);
