// What the two backends of the blame plugin share. The job is y = 2 x.
#pragma once

#include <tune/problem.hpp>

void add_cuda_kinds(tune::Problem& problem, tune::Input<float> x, tune::Output<float> y);
