// Where each element of a lower triangle lies while it is factored in lanes.
#pragma once

#include <cstdint>
#include <vector>

#include "plugins/common/host_device.hpp"

namespace cholesky {

// The triangle is cut into strips of `height` rows, which follow each other. A strip is column-major, and
// ends with its block on the diagonal. A slot holds one vector: the same element of several matrices.
struct Strips {
  static constexpr std::size_t height = 4;
  static constexpr std::size_t widest_vector_bytes = 64;

  static constexpr std::size_t slot_of(std::size_t row, std::size_t column) {
    const std::size_t strip = row / height;
    const std::size_t earlier_columns = strip * (strip + 1) / 2 * height;
    return (earlier_columns + column) * height + row % height;
  }

  explicit Strips(std::size_t order) : n(order), padded(common::round_up(order, height)) {
    // All that is above the diagonal shares a slot that the factorisation never reads.
    slots.assign(n * n, slot_of(0, 1));
    for (std::size_t column = 0; column < n; ++column) {
      for (std::size_t row = column; row < n; ++row) slots[column * n + row] = slot_of(row, column);
    }
  }

  // The scratch memory that one thread needs.
  [[nodiscard]] std::size_t bytes() const { return slot_of(padded, 0) * widest_vector_bytes; }

  std::size_t n;
  std::size_t padded;                // n in whole strips. The identity fills the rest.
  std::vector<std::uint32_t> slots;  // For each element of a column-major matrix.
};

}  // namespace cholesky
