// Spreads the gate's passes over host memory on a few threads: one server core gets only a fraction of
// the memory bandwidth.
#pragma once

#include <cstddef>
#include <functional>

namespace tune {

inline constexpr std::size_t piece_bytes = 256 << 10;

// Calls `body(start, size)` for the pieces of [0, bytes), and returns when all are done. `body` must not
// throw. The threads start on the first call, and sleep between calls.
void in_pieces(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& body);

}  // namespace tune
