// An array of elements whose type is known at run time, and loops over it on all cores.
#pragma once

#include <tune/elements.hpp>

#include <algorithm>
#include <span>

#include "base/parallel.hpp"

namespace python {

struct Elements {
  tune_element type = TUNE_U8;
  void* data = nullptr;
  std::size_t count = 0;

  [[nodiscard]] std::size_t bytes() const { return count * tune::element_size(type); }
  [[nodiscard]] double at(std::size_t index) const { return tune::load_element(type, data, index); }
  // The same kind of array at another address.
  [[nodiscard]] Elements moved_to(const void* address) const {
    return {.type = type, .data = const_cast<void*>(address), .count = count};
  }
};

inline constexpr std::size_t chunk_elements = 1 << 16;

inline std::size_t chunks_in(const Elements& array) {
  return (array.count + chunk_elements - 1) / chunk_elements;
}

// Calls `body(values, first, end)` for each chunk, where `values` points to the array's own type.
template <class Body>
void for_each_chunk(const Elements& array, const Body& body) {
  tune::visit_element(array.type, [&]<class T>(T /*zero*/) {
    tune::parallel_for(chunks_in(array), [&](std::size_t chunk) {
      const std::size_t first = chunk * chunk_elements;
      body(static_cast<T*>(array.data), first, std::min(first + chunk_elements, array.count));
    });
  });
}

}  // namespace python
