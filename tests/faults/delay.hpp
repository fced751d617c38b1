// The kernel of the delay plugin.
#pragma once

#include <tune/trial.hpp>

void launch_delay(std::int64_t nanoseconds, std::int32_t* done, CUstream_st* stream);
