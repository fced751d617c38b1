// Measures how many operations and bytes the CPU's cores manage together.
#include <sys/mman.h>
#include <tune/cores.hpp>

#include <algorithm>
#include <barrier>
#include <thread>

#include "base/stopwatch.hpp"
#include "harness/worker/backends/hardware.hpp"

namespace tune {
namespace {

constexpr std::size_t streamed_bytes = std::size_t{256} << 20;  // More than most last-level caches.
constexpr int steps = 1 << 18;
constexpr int attempts = 3;
constexpr std::size_t chains = 12;  // Enough to hide the latency of two pipelines, and to fit 16 registers.

using Floats4 = float __attribute__((vector_size(16)));
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

// Returns the operations done. It is inlined, so that it is compiled for its caller's instructions.
template <class Vector>
[[gnu::always_inline]] inline double multiply_add() {
  volatile float unknown = 0.5F;
  std::array<Vector, chains> sums{};
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (int i = 0; i < steps; ++i) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * 0.999F + 0.001F;
  }
  for (const Vector& sum : sums) unknown = sum[0] + sum[sizeof(Vector) / sizeof(float) - 1];
  return 2.0 * steps * chains * sizeof(Vector) / sizeof(float);
}

#ifdef __x86_64__
[[gnu::target("avx512f")]] double multiply_add_512() {
  return multiply_add<Floats16>();
}
[[gnu::target("avx2,fma")]] double multiply_add_256() {
  return multiply_add<Floats8>();
}
#endif

double widest_multiply_add() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return multiply_add_512();
  if (__builtin_cpu_supports("avx2")) return multiply_add_256();
#endif
  return multiply_add<Floats4>();
}

// The best rate of a few attempts, in which each core does `work(core)` and returns its amount.
template <class Work>
double rate_of(int cores, Work work) {
  std::vector<double> amounts(static_cast<std::size_t>(cores));
  double best = 0;
  Stopwatch watch;
  std::barrier together(cores, [&]() noexcept {
    best = std::max(best, amounts.front() * cores / watch.seconds());
    watch = {};
  });
  std::vector<std::thread> threads;
  threads.reserve(amounts.size());
  for (std::size_t core = 0; core < amounts.size(); ++core) {
    threads.emplace_back([&, core] {
      for (int i = 0; i <= attempts; ++i) {
        amounts[core] = work(core);
        together.arrive_and_wait();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return best;
}

}  // namespace

Ceilings measure_cpu_ceilings() {
  // It goes with the process, which serves nothing else.
  void* memory = mmap(nullptr, streamed_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, streamed_bytes, MADV_HUGEPAGE);
  const int cores = usable_cores();
  const std::size_t count = streamed_bytes / sizeof(float) / static_cast<std::size_t>(cores);
  // In place, so that every byte that moves is counted: a copy also reads the lines it writes.
  const auto stream = [&](std::size_t core) {
    for (float& value : std::span(static_cast<float*>(memory) + core * count, count)) value += 1;
    return static_cast<double>(2 * count * sizeof(float));
  };
  return {rate_of(cores, [](std::size_t) { return widest_multiply_add(); }), rate_of(cores, stream)};
}

}  // namespace tune
