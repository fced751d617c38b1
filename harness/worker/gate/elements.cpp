// Reads, scans and corrupts the elements of a buffer.
#include "harness/worker/gate/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>

#include "harness/worker/gate/failure.hpp"
#include "harness/worker/memory/pieces.hpp"

namespace tune {
namespace {

// Calls `body` with a zero of the element's type.
template <class Body>
auto with_type(tune_element element, Body body) {
  if (element == TUNE_F32) return body(float{});
  if (element == TUNE_F64) return body(double{});
  if (element == TUNE_I32) return body(std::int32_t{});
  if (element == TUNE_U32) return body(std::uint32_t{});
  if (element == TUNE_I64) return body(std::int64_t{});
  return body(std::uint8_t{});
}

template <class T>
bool is_poison(T value) {
  constexpr std::array words{poison_word, poison_word};
  return sizeof(T) > 1 && std::memcmp(static_cast<const void*>(&value), words.data(), sizeof value) == 0;
}

template <class T>
bool is_bad(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return !(std::abs(value) <= std::numeric_limits<T>::max());
  } else {
    return is_poison(value);
  }
}

}  // namespace

std::size_t element_bytes(tune_element element) {
  return with_type(element, [](auto zero) { return sizeof zero; });
}

std::string format_element(tune_element element, const std::byte* value) {
  return with_type(element, [&](auto typed) {
    std::memcpy(&typed, value, sizeof typed);
    return is_poison(typed) ? std::string("poison") : fmt::format("{}", typed);
  });
}

void require_written(const std::string& name, tune_element element, ConstBytes values) {
  with_type(element, [&]<class T>(T /*zero*/) {
    const std::span typed(reinterpret_cast<const T*>(values.data()), values.size() / sizeof(T));
    std::atomic<std::size_t> count = 0;
    in_pieces(values.size(), [&](std::size_t start, std::size_t size) {
      count += std::ranges::count_if(typed.subspan(start / sizeof(T), size / sizeof(T)),
                                     [](T value) { return is_bad(value); });
    });
    if (count == 0) return;
    const auto first = std::ranges::find_if(typed, is_bad<T>);
    const std::string what =
        is_poison(*first)
            ? "got poison, expected a value: it was never written, or computed from unwritten memory"
        : std::isnan(*first)
            ? "got NaN, expected a finite number; reading unwritten output or scratch also gives NaN"
            : fmt::format("got {}, expected a finite number", *first);
    throw Failure(Status::wrong, fmt::format("{}[{}]: {} ({} of {} elements)", name, first - typed.begin(),
                                             what, count.load(), typed.size()));
  });
}

void corrupt(tune_element element, Bytes values) {
  with_type(element, [&]<class T>(T /*zero*/) {
    in_pieces(values.size(), [&](std::size_t start, std::size_t size) {
      const std::span typed(reinterpret_cast<T*>(values.data() + start), size / sizeof(T));
      if constexpr (std::is_floating_point_v<T>) {
        T scale = 1;
        for (const T value : typed) scale = std::max(scale, std::abs(value));
        // Towards the other sign, which cannot overflow; unevenly, so that no sum or difference survives.
        for (std::size_t i = 0; i < typed.size(); ++i) {
          typed[i] -= std::copysign(scale, typed[i]) * (1 - static_cast<T>(i % 7) / 16);
        }
      } else {
        for (std::size_t i = 0; i < typed.size(); ++i) typed[i] ^= static_cast<T>(0x40 + i % 61);
      }
    });
  });
}

}  // namespace tune
