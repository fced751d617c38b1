// The gate's own kernels: fill and compare, at any alignment.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace tune {

void launch_fill(void* target, std::size_t bytes, std::uint32_t word, cudaStream_t stream);

// Lowers *first to the first offset at which `data` differs from `other`, or from the repeated `word` if
// `other` is null.
void launch_compare(const void* data, const void* other, std::uint32_t word, std::size_t bytes,
                    unsigned long long* first, cudaStream_t stream);

}  // namespace tune
