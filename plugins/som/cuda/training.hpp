// Runs the epochs on the device, a chunk of samples at a time.
#pragma once

#include "plugins/som/cuda/kernels.hpp"
#include "plugins/som/workload.hpp"

namespace som {

// Fills in the search's groups.
using Searcher = std::function<void(const Search&, cudaStream_t)>;

// The rows of a chunk, with its padding.
std::size_t chunk_rows(const tune::Trial& setup, const Workload& workload);

// The device memory that no chunk size can save unless the samples are streamed: they, the codebook, its
// packed form and the sums.
std::uint64_t resident_bytes(const Workload& workload);

// `is_half` packs the search's operands in 16 bits.
tune::Launch prepare_training(tune::Trial& setup, const Workload& workload, bool is_half, Searcher searcher);

}  // namespace som
