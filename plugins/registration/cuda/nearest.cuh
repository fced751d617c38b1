// A thread's nearest targets so far, in order and in registers.
#pragma once

#include <type_traits>

#include "plugins/common/cuda/warp.cuh"
#include "plugins/registration/cuda/kernels.hpp"

namespace registration {

using common::whole_warp;

constexpr int max_block = 256;

// It keeps k of `Ranks`: the first ranks hold a distance that nothing can beat.
template <int Ranks>
struct Nearest {
  float distances[Ranks];
  int indices[Ranks];

  __device__ __forceinline__ void clear(int k) {
#pragma unroll
    for (int rank = 0; rank < Ranks; ++rank) {
      distances[rank] = rank < Ranks - k ? -1 : INFINITY;
      indices[rank] = 0;
    }
  }

  __device__ __forceinline__ float limit() const { return distances[Ranks - 1]; }

  __device__ __forceinline__ void insert(float distance, int index) {
#pragma unroll
    for (int rank = Ranks - 1; rank >= 0; --rank) {
      const int before = rank > 0 ? rank - 1 : 0;
      const bool shifts = rank > 0 && distance < distances[before];
      if (distance < distances[rank]) {
        distances[rank] = shifts ? distances[before] : distance;
        indices[rank] = shifts ? indices[before] : index;
      }
    }
  }

  // Offers 32 targets. Each lane first marks those that it wants and then takes its own, so the warp inserts
  // as often as its neediest lane, not once for every target that any lane wants.
  template <class Distance, class Again, class IndexOf>
  __device__ __forceinline__ void offer(Distance distance_to, Again distance_again, IndexOf index_of) {
    unsigned wanted = 0;
#pragma unroll
    for (int i = 0; i < warp_lanes; ++i) {
      if constexpr (Ranks == 1) {
        const float distance = distance_to(i);
        if (distance < distances[0]) wanted = 1U << i;
        distances[0] = fminf(distances[0], distance);
      } else if (distance_to(i) < limit()) {
        wanted |= 1U << i;
      }
    }
    for (; wanted != 0; wanted &= wanted - 1) {
      const int i = __ffs(wanted) - 1;
      if constexpr (Ranks == 1) {
        indices[0] = index_of(i);
      } else {
        insert(distance_again(i), index_of(i));
      }
    }
  }

  __device__ __forceinline__ void write(int k, std::int32_t* result) const {
#pragma unroll
    for (int rank = 0; rank < Ranks; ++rank) {
      if (rank >= Ranks - k) result[rank - (Ranks - k)] = indices[rank];
    }
  }
};

// Calls `body` with the fewest compiled ranks that hold k.
template <class Body>
void with_ranks(int k, Body body) {
  const auto fits = [&]<int... Ranks>(std::integer_sequence<int, Ranks...>) {
    return ((k <= Ranks && (body(std::integral_constant<int, Ranks>()), true)) || ...);
  };
  fits(std::integer_sequence<int, 1, 8, 20, 32, max_neighbours>());
}

}  // namespace registration
