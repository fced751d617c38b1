// Declares a CPU variant that runs on Kokkos, with the thread count as a parameter.
#pragma once

#include <tune/cores.hpp>
#include <tune/problem.hpp>

#include <Kokkos_Core.hpp>

namespace tune {

// All the cores that this job may use, then half of them, and so on down to one.
inline std::vector<int> thread_counts() {
  std::vector<int> counts;
  for (int count = usable_cores(); count >= 1; count /= 2) counts.push_back(count);
  return counts;
}

// Kokkos is never finalised: the worker exits without running destructors.
inline void start_kokkos(int threads) {
  if (Kokkos::is_initialized()) return;
#if KOKKOS_VERSION >= 30700
  Kokkos::initialize(Kokkos::InitializationSettings().set_num_threads(threads).set_disable_warnings(true));
#else
  Kokkos::InitArguments arguments;
  arguments.num_threads = threads;
  arguments.disable_warnings = true;
  Kokkos::initialize(arguments);
#endif
}

inline Variant& kokkos_variant(Problem& problem, const char* name) {
  return problem.variant("cpu", name)
      .parameter("threads", thread_counts(), {.per_process = true})
      .start([](ConfiguredStage& stage) { start_kokkos(stage.parameter("threads")); });
}

}  // namespace tune
