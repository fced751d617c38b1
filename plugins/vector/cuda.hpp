// The CUDA variant of the vector plugin.
#pragma once

#include <tune/problem.hpp>

void add_cuda_variant(tune::Problem& problem, float factor, tune::Input<float> x, tune::Output<float> y);
