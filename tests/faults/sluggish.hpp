// The kernels of the sluggish plugin. Each sets `done`.
#pragma once

#include <tune/trial.hpp>

void launch_sluggishly(const std::string& way, std::byte* device, const std::byte* pinned, std::size_t bytes,
                       std::int32_t* done, CUstream_st* stream);
