// Runs the epochs on the device, a chunk of samples at a time.
#pragma once

#include "plugins/som/cuda/kernels.hpp"
#include "plugins/som/workload.hpp"

namespace som {

// Fills in the search's groups.
using Searcher = std::function<void(const Search&, cudaStream_t)>;

// The rows of a chunk, with its padding.
std::size_t chunk_rows(const tune::Trial& setup, const Workload& workload);

// What is on the device however small the chunks are, if the data is.
std::uint64_t resident_bytes(const Workload& workload);

tune::Launch prepare_training(tune::Trial& setup, const Workload& workload, bool halves, Searcher searcher);

}  // namespace som
