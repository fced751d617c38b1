// Timed loops on Kokkos.
#pragma once

#include <omp.h>

#include <Kokkos_Core.hpp>
#include <atomic>

namespace common {

inline int thread_count() {
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is not static in Kokkos 4.
  return Kokkos::OpenMP().concurrency();
}

// Calls `body(task)` for a few tasks of a millisecond or so each.
template <class Body>
void for_each_long_task(std::size_t tasks, const Body& body) {
  using Policy = Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(Policy(0, tasks, Kokkos::ChunkSize(1)), body);
}

// Calls `body(task, thread)`; `thread` indexes scratch memory. Threads draw the tasks from one counter, since
// Kokkos's own schedules are slower for many short tasks: docs/kokkos.md has the figures.
template <class Body>
void for_each_task(std::size_t tasks, const Body& body) {
  if (tasks == 1) {
    body(0, 0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  const Kokkos::RangePolicy<Kokkos::OpenMP> threads(0, thread_count(), Kokkos::ChunkSize(1));
  Kokkos::parallel_for(threads, [&](std::size_t /*index*/) {
    for (std::size_t task = next++; task < tasks; task = next++)
      body(task, static_cast<std::size_t>(omp_get_thread_num()));
  });
}

}  // namespace common
