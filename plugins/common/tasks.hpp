// Timed loops on Kokkos.
#pragma once

#include <omp.h>

#include <Kokkos_Core.hpp>

namespace common {

// Calls `body(task, thread)`. Threads take the tasks one at a time; `thread` indexes their scratch memory.
template <class Body>
void for_each_task(std::size_t tasks, const Body& body) {
  if (tasks == 1) {
    body(0, 0);
    return;
  }
  using Policy = Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(Policy(0, tasks, Kokkos::ChunkSize(1)),
                       [&](std::size_t task) { body(task, static_cast<std::size_t>(omp_get_thread_num())); });
}

}  // namespace common
