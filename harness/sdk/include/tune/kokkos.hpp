// Declares a CPU variant that runs on Kokkos, with the thread count as a parameter, and gives buffers as
// Views.
#pragma once

#include <tune/cores.hpp>
#include <tune/problem.hpp>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 40000
#error "A Kokkos with CUDA must be version 4 or later, which can start on the host alone."
#endif

namespace tune {

// All the cores that this job may use, then half of them, and so on down to one.
inline std::vector<int> thread_counts() {
  std::vector<int> counts;
  for (int count = usable_cores(); count >= 1; count /= 2) counts.push_back(count);
  return counts;
}

namespace detail {

// Takes a variable out of the environment while it lives.
class HiddenVariable {
 public:
  explicit HiddenVariable(const char* name) : name_(name) {
    if (const char* value = std::getenv(name)) value_ = value;
    unsetenv(name);
  }
  HiddenVariable(const HiddenVariable&) = delete;
  HiddenVariable& operator=(const HiddenVariable&) = delete;
  ~HiddenVariable() {
    if (value_) setenv(name_, value_->c_str(), 1);
  }

 private:
  const char* name_;
  std::optional<std::string> value_;
};

// Kokkos divides its work by the threads that it asked for, so OpenMP must give it exactly those.
inline void fix_openmp_team([[maybe_unused]] int threads) {
#ifdef KOKKOS_ENABLE_OPENMP
  // No call lifts this limit. LLVM's runtime reads it at its first call; libgomp read it when it was loaded,
  // and the worker hid it then.
  const HiddenVariable limit("OMP_THREAD_LIMIT");
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  omp_set_num_threads(threads);
  if (omp_get_thread_limit() < threads)
    throw std::runtime_error("OpenMP allows fewer than " + std::to_string(threads) +
                             " threads; unset OMP_THREAD_LIMIT");
#endif
}

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) + "." +
         std::to_string(KOKKOS_VERSION % 100);
}

inline void record_kokkos(const Problem& problem, const std::string& spaces) {
  problem.library("Kokkos", kokkos_version() + ", " + spaces);
}

template <class T, std::size_t Rank>
struct Pointers {
  using Type = typename Pointers<T, Rank - 1>::Type*;
};
template <class T>
struct Pointers<T, 0> {
  using Type = T;
};

}  // namespace detail

// Row-major, in every execution space, so that one reference serves them all.
template <class T, std::size_t Rank = 1, class Space = Kokkos::DefaultHostExecutionSpace>
using KokkosView = Kokkos::View<typename detail::Pointers<T, Rank>::Type, Kokkos::LayoutRight,
                                typename Space::memory_space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// An input or an output as a View. Without extents it has one dimension; with them, they must multiply to its
// count.
template <class Space = Kokkos::DefaultHostExecutionSpace, class Buffer, std::integral... Extents>
auto kokkos_view(const Trial& trial, Buffer buffer, Extents... extents) {
  if constexpr (sizeof...(Extents) == 0) {
    return kokkos_view<Space>(trial, buffer, buffer.count);
  } else {
    if ((static_cast<std::size_t>(extents) * ...) != buffer.count)
      throw BadInput("a View's extents do not multiply to its buffer's " + std::to_string(buffer.count) +
                     " elements");
    using Element = std::remove_pointer_t<decltype(trial[buffer])>;
    return KokkosView<Element, sizeof...(Extents), Space>(trial[buffer],
                                                          static_cast<std::size_t>(extents)...);
  }
}

// Starts Kokkos on the host alone, on `threads` threads, whatever the environment asks for. It is never
// finalised: the worker exits without running destructors.
inline void start_kokkos(int threads) {
  if (Kokkos::is_initialized()) return;
  const detail::KeptAffinity affinity;  // LLVM's OpenMP binds this thread when it starts.
  detail::fix_openmp_team(threads);
  const detail::HiddenVariable count("KOKKOS_NUM_THREADS");  // Kokkos 3.4 fails if it differs.
#if KOKKOS_VERSION >= 30700
  const auto settings = Kokkos::InitializationSettings().set_num_threads(threads).set_disable_warnings(true);
  if constexpr (std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>) {
    Kokkos::initialize(settings);
  } else {
    // Kokkos::initialize would open a context on the GPU, or abort without one.
    Kokkos::Impl::pre_initialize(settings);
    Kokkos::DefaultHostExecutionSpace::impl_initialize(settings);
    Kokkos::Impl::post_initialize(settings);
  }
#else
  Kokkos::InitArguments arguments;
  arguments.num_threads = threads;
  arguments.disable_warnings = true;
  Kokkos::initialize(arguments);
#endif
}

inline Variant& kokkos_variant(Problem& problem, const char* name) {
  detail::record_kokkos(problem, Kokkos::DefaultHostExecutionSpace::name());
  return problem.variant("cpu", name)
      .parameter("threads", thread_counts(), {.per_process = true})
      .start([](ConfiguredStage& stage) { start_kokkos(stage.parameter("threads")); });
}

}  // namespace tune
