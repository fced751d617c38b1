// Spreads untimed work, such as decoding and the reference, over the cores.
#pragma once

#include <tune/cores.hpp>

#include <atomic>
#include <future>
#include <vector>

namespace common {

// Plain threads: OpenMP belongs to Kokkos, which is not started yet. An exception is passed on.
template <class Body>
void in_parallel(std::size_t count, const Body& body) {
  if (count == 1) {
    body(0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::min<std::size_t>(count, tune::usable_cores()));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) body(i);
    });
  }
  for (auto& worker : workers) worker.get();
}

}  // namespace common
