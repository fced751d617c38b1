// A thread's k nearest targets so far, as a sorted list in registers.
#pragma once

#include <type_traits>

#include "plugins/common/bits.hpp"
#include "plugins/common/cuda/warp.cuh"
#include "plugins/registration/cuda/kernels.hpp"

namespace registration {

using common::whole_warp;

constexpr int max_block = 256;

// Capacity is the compiled length of the list, at least k. Registers cannot be indexed at run time, so every
// loop is unrolled, and the k entries in use are the last ones: the k-th nearest is then always in the same
// register.
template <int Capacity>
struct TopK {
  float distances[Capacity];  // Squared, ascending.
  int indices[Capacity];

  __device__ __forceinline__ void clear(int k) {
    constexpr float unused = -1;  // No distance is less, so these entries never move.
#pragma unroll
    for (int rank = 0; rank < Capacity; ++rank) {
      distances[rank] = rank < Capacity - k ? unused : INFINITY;
      indices[rank] = 0;
    }
  }

  // A target must be nearer than this to enter the list.
  __device__ __forceinline__ float threshold() const { return distances[Capacity - 1]; }

  // One step of an insertion sort, from the far end.
  __device__ __forceinline__ void insert(float distance, int index) {
#pragma unroll
    for (int rank = Capacity - 1; rank >= 0; --rank) {
      const int previous = common::max(rank - 1, 0);
      const bool shifts = rank > 0 && distance < distances[previous];
      if (distance < distances[rank]) {
        distances[rank] = shifts ? distances[previous] : distance;
        indices[rank] = shifts ? indices[previous] : index;
      }
    }
  }

  // Considers 32 targets, numbered i = 0 to 31. Each lane first marks its candidates and then inserts only
  // those. So the warp runs insert() as often as its busiest lane needs, not once for each target that any
  // lane needs.
  //
  // `distance_to(i)` is called once for each i, with a compile-time i. `reload_distance(i)` and `index_of(i)`
  // are called for the candidates, with a run-time i. A Capacity of 1 needs only a running minimum, and
  // reloads nothing.
  template <class DistanceTo, class ReloadDistance, class IndexOf>
  __device__ __forceinline__ void consider(DistanceTo distance_to, ReloadDistance reload_distance,
                                           IndexOf index_of) {
    unsigned candidates = 0;
#pragma unroll
    for (int i = 0; i < warp_lanes; ++i) {
      if constexpr (Capacity == 1) {
        const float distance = distance_to(i);
        if (distance < distances[0]) candidates = 1U << i;
        distances[0] = fminf(distances[0], distance);
      } else if (distance_to(i) < threshold()) {
        candidates |= 1U << i;
      }
    }
    for (; candidates != 0; candidates = common::without_lowest_bit(candidates)) {
      const int i = common::lowest_bit(candidates);
      if constexpr (Capacity == 1) {
        indices[0] = index_of(i);
      } else {
        insert(reload_distance(i), index_of(i));
      }
    }
  }

  __device__ __forceinline__ void write(int k, std::int32_t* result) const {
#pragma unroll
    for (int rank = 0; rank < Capacity; ++rank) {
      if (rank >= Capacity - k) result[rank - (Capacity - k)] = indices[rank];
    }
  }
};

// Calls `launch` with the smallest compiled capacity that holds k, as a compile-time constant.
template <class Launch>
void dispatch_capacity(int k, const Launch& launch) {
  if (k <= 1) {
    launch(std::integral_constant<int, 1>());
  } else if (k <= 8) {
    launch(std::integral_constant<int, 8>());
  } else if (k <= 20) {
    launch(std::integral_constant<int, 20>());
  } else if (k <= 32) {
    launch(std::integral_constant<int, 32>());
  } else {
    launch(std::integral_constant<int, max_neighbours>());
  }
}

}  // namespace registration
