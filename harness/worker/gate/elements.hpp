// Reads, scans and corrupts the elements of a buffer, whatever their type.
#pragma once

#include <tune/elements.hpp>

#include <array>
#include <cstring>

#include "base/element_type.hpp"
#include "harness/worker/backends/backend.hpp"

namespace tune {

// A NaN both as a float and, twice over, as a double, and an unlikely integer.
inline constexpr std::uint32_t poison_word = TUNE_POISON_WORD;

// The word to repeat over a buffer of this type. For a floating-point type, each element is then a NaN.
std::uint32_t poison_word_of(tune_element element);

template <class T>
bool is_poison(T value) {
  if constexpr (std::is_integral_v<T> && sizeof(T) < sizeof(std::uint32_t)) {
    return false;
  } else {
    const std::array words{poison_word_of(element_of<T>), poison_word_of(element_of<T>)};
    return std::memcmp(static_cast<const void*>(&value), words.data(), sizeof value) == 0;
  }
}

const ElementType& element_type_of(tune_element element);
std::string format_element(tune_element element, const std::byte* value);

// Throws Failure if `values` holds NaN, infinity or poison. A sound integer of 8 or 16 bits may well equal
// its poison, so only a check can judge those.
void require_written(const std::string& name, tune_element element, ConstBytes values);

// Makes every element finite and far from what it was.
void corrupt(tune_element element, Bytes values);

// Leaves integers as they are, and an element that would not stay finite.
void scale_reals(tune_element element, Bytes values, double factor);

}  // namespace tune
