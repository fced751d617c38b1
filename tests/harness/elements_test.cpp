// Element types: narrow floats, and what the gate knows of each type.
#include "harness/worker/gate/elements.hpp"

#include <fmt/core.h>
#include <tune/elements.hpp>

#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

template <class T>
T from_bits(unsigned bits) {
  T value{};
  value.bits = static_cast<T::Bits>(bits);
  return value;
}

// Every number converts back to itself, and what lies between two goes to the nearer, or else the even one.
template <class T>
void check_rounding(double smallest, double largest) {
  CHECK(from_bits<T>(1) == smallest);
  unsigned bits = 0;
  std::size_t wrong = 0;
  for (; from_bits<T>(bits + 1).is_finite(); ++bits) {
    const double low = from_bits<T>(bits);
    const double middle = (low + from_bits<T>(bits + 1)) / 2;
    const bool is_right = T(low).bits == bits && T(-low) == -low && T(middle).bits == bits + bits % 2 &&
                          T(middle * (1 - 1e-12)).bits == bits && T(middle * (1 + 1e-12)).bits == bits + 1;
    if (!is_right) ++wrong;
  }
  CHECK(wrong == 0);
  CHECK(from_bits<T>(bits) == largest);
  CHECK_FALSE(T(2 * largest).is_finite());
  CHECK(std::isnan(static_cast<float>(T(std::nan("")))));
}

}  // namespace

TEST_CASE("narrow types: every value rounds as IEEE 754 says") {
  check_rounding<Float16>(0x1p-24, 65504);
  check_rounding<BFloat16>(0x1p-133, 0x1.FEp127);
  check_rounding<Float8E4M3>(0x1p-9, 448);
  check_rounding<Float8E5M2>(0x1p-16, 57344);
  CHECK(Float16(1.5).bits == 0x3E00);
  CHECK(BFloat16(-2).bits == 0xC000);
  CHECK(Float8E5M2(1e9) == HUGE_VALF);
  CHECK(std::isnan(static_cast<float>(Float8E4M3(1e9))));
}

TEST_CASE("narrow types: poison is refused, except in an integer that may well hold it") {
  for (int number = TUNE_U8; number <= TUNE_U64; ++number) {
    const auto element = static_cast<tune_element>(number);
    const ElementType& type = element_type_of(element);
    INFO(type.name);
    CHECK(type.bytes == element_size(element));
    CHECK(type.is_real == is_real(element));
    alignas(double) std::array words{poison_word_of(element), poison_word_of(element)};
    const Bytes bytes = std::as_writable_bytes(std::span(words));
    const std::string error = error_of([&] { require_written("y", element, bytes); });
    if (!type.is_real && type.bytes <= 2) {
      CHECK(error.empty());
      continue;
    }
    CHECK_CONTAINS(error, "y[0]: got poison");
    CHECK_CONTAINS(error, fmt::format("({0} of {0} elements)", bytes.size() / type.bytes));
    if (!type.is_real) continue;
    type.store(bytes.data(), std::nan(""));
    CHECK_CONTAINS(error_of([&] { require_written("y", element, bytes); }), "y[0]: got NaN");
  }
}

}  // namespace tune::test
