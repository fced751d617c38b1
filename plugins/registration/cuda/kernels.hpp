// The searches and the other steps on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "plugins/registration/fit.hpp"

namespace registration {

using common::warp_lanes;  // And the points of a leaf.

// As PyTorch's users do it: `distances` has room for all pairs of every cloud.
void write_distances(const Search& search, float* distances, cudaStream_t stream);
void select_nearest(const Search& search, const float* distances, int block, cudaStream_t stream);

// `tile` targets are in shared memory at a time, and no distance leaves the multiprocessor. With two
// `buffers`, the next tile arrives meanwhile.
void search_fused(const Search& search, int block, int queries_per_thread, int tile, int buffers,
                  cudaStream_t stream);

// Gives each point its cloud and `3 * bits` of curve position as a key, and its index as a value. `bounds`
// has room for a box for each cloud.
void write_curve_keys(const Clouds& clouds, int bits, Box* bounds, unsigned* keys, unsigned* values,
                      cudaStream_t stream);
void fill_index(const Clouds& clouds, const unsigned* order, const Index& index, cudaStream_t stream);
void search_index(const Search& search, const Index& queries, const Index& targets, int block,
                  cudaStream_t stream);

void gather_edges(const Search& search, float* edges, cudaStream_t stream);
void move_sources(const Alignment& alignment, bool start, cudaStream_t stream);

}  // namespace registration
