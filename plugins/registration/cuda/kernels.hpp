// The searches and the other steps on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "plugins/registration/fit.hpp"

namespace registration {

using common::warp_lanes;  // On CUDA, a leaf of the index has this many points too.

// The search through a full distance matrix, as PyTorch's users write it. `distances` has room for all pairs
// of every cloud.
void write_distances(const Search& search, float* distances, cudaStream_t stream);
void select_nearest(const Search& search, const float* distances, int block, cudaStream_t stream);

// `tile` targets are in shared memory at a time, and no distance leaves the multiprocessor. With two
// `buffers`, the next tile arrives meanwhile.
void search_fused(const Search& search, int block, int queries_per_thread, int tile, int buffers,
                  cudaStream_t stream);

// Gives each point its cloud and `3 * bits` of its Hilbert key as a key, and its index as a value. `bounds`
// has room for a box for each cloud.
void write_hilbert_keys(const Clouds& clouds, int bits, Box* bounds, unsigned* keys, unsigned* values,
                        cudaStream_t stream);
void fill_index(const Clouds& clouds, const unsigned* order, const Index& index, cudaStream_t stream);
void search_index(const Search& search, const Index& queries, const Index& targets, int block,
                  cudaStream_t stream);

// `edges` is [cloud][2 * channels][point][rank].
void gather_edges(const Search& search, float* edges, cudaStream_t stream);
// Fits the poses to the matches, or at the `start` sets them to the identity, and moves the sources.
void move_sources(const Alignment& alignment, bool start, cudaStream_t stream);

}  // namespace registration
