// Spreads the gate's passes over host memory on a few threads: one server core gets only a fraction of the
// memory bandwidth.
#pragma once

#include <algorithm>

#include "base/parallel.hpp"

namespace tune {

inline constexpr std::size_t chunk_bytes = 256 << 10;

// Calls `body(start, size)` for the chunks of [0, bytes).
template <class Body>
void for_each_chunk(std::size_t bytes, const Body& body) {
  constexpr std::size_t threads_that_fill_the_bus = 8;
  static const std::size_t threads = std::min(available_threads() / 2, threads_that_fill_the_bus);
  const std::size_t chunks = (bytes + chunk_bytes - 1) / chunk_bytes;
  const auto run_chunk = [&](std::size_t chunk) {
    const std::size_t start = chunk * chunk_bytes;
    body(start, std::min(chunk_bytes, bytes - start));
  };
  parallel_for(chunks, std::cref(run_chunk), threads);
}

}  // namespace tune
