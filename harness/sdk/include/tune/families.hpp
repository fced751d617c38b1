// The standard families of input values, on which finalists must pass too.
#pragma once

#include <tune/elements.hpp>

#include <array>
#include <optional>

namespace tune {

enum class ValueFamily : std::uint8_t {
  both_signs,
  normal,
  large_positive,
  large_negative,
  small,
  zeros,
  repeated
};

// In the order of ValueFamily.
inline constexpr std::array<const char*, 7> family_names{
    "both signs",   "normal values", "large positive values", "large negative values",
    "small values", "zeros",         "repeated values"};

// The values [low, high) that an input may take. Either end may be infinite.
struct ValueRange {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  [[nodiscard]] bool contains(double value) const { return value >= low && value < high; }
  [[nodiscard]] bool is_empty() const { return !(low < high); }
  [[nodiscard]] bool is_bounded() const { return std::isfinite(low) && std::isfinite(high); }
  [[nodiscard]] ValueRange within(ValueRange other) const {
    return {.low = std::max(low, other.low), .high = std::min(high, other.high)};
  }
};

namespace detail {

// SplitMix64, which is the same on every platform and quick.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(seed) { state_ = next(); }

  std::uint64_t next() {
    state_ += 0x9E3779B97F4A7C15ULL;
    std::uint64_t bits = (state_ ^ (state_ >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
  }
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  double uniform(ValueRange range) { return range.low + (range.high - range.low) * unit(); }
  // By the transform of Box and Muller.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - unit()));
    return radius * std::cos(2 * std::acos(-1.0) * unit());
  }

 private:
  std::uint64_t state_;
};

// What is timed: all of a bounded range, and else the part of it that is nearest to zero.
inline ValueRange usual_range(ValueRange range) {
  if (range.is_bounded()) return range;
  const double nearest = std::clamp(0.0, range.low, range.high);
  const double width = std::max(1.0, std::abs(nearest));
  return range.within({.low = nearest - width, .high = nearest + width});
}

inline void fill_uniformly(tune_element element, ValueRange range, void* values, std::size_t count,
                           std::uint64_t seed) {
  Draws draws(seed);
  for (std::size_t i = 0; i < count; ++i) {
    // Rounding to the element's type may leave the range.
    int attempts = 0;
    do {
      if (++attempts > 1000) throw std::logic_error("a range holds no value of its element type");
      const double value = draws.uniform(range);
      store_element(element, values, i, is_real(element) ? value : std::floor(value));
    } while (!range.contains(load_element(element, values, i)));
  }
}

// Large values overflow an exponential. Their squares, and those of small values, still fit the type.
inline ValueRange family_range(ValueFamily family, tune_element element) {
  const bool has_few_exponents = is_narrow_real(element) && element != TUNE_BF16;
  const double large = has_few_exponents ? 128 : 1024;
  switch (family) {
    case ValueFamily::both_signs:
      return {.low = -1, .high = 1};
    case ValueFamily::large_positive:
      return {.low = 0, .high = large};
    case ValueFamily::large_negative:
      return {.low = -large, .high = 0};
    case ValueFamily::small:
      return {.low = 0, .high = has_few_exponents ? 0x1p-4 : 0x1p-10};
    default:
      return {};
  }
}

}  // namespace detail

// Whether an input that must stay within `range` can be of this family. Integers may be indices, counts or
// divisors, so they are of none.
inline bool family_applies(ValueFamily family, tune_element element, ValueRange range) {
  const ValueRange drawn = range.within(detail::family_range(family, element));
  if (!is_real(element) || drawn.is_empty()) return false;
  switch (family) {
    case ValueFamily::both_signs:
      return drawn.low < 0 && drawn.high > 0;
    case ValueFamily::large_positive:
      return drawn.high > 16;
    case ValueFamily::large_negative:
      return drawn.low < -16;
    case ValueFamily::zeros:
      return range.contains(0);
    default:
      return true;
  }
}

// Turns an input's usual values into those of a family that applies. None leaves the range.
inline void apply_family(ValueFamily family, tune_element element, ValueRange range, void* values,
                         std::size_t count, std::uint64_t seed) {
  detail::Draws draws(seed);
  const ValueRange drawn = range.within(detail::family_range(family, element));
  const double mean =
      range.is_bounded() ? (range.low + range.high) / 2 : std::clamp(0.0, range.low, range.high);
  const double deviation = range.is_bounded() ? (range.high - range.low) / 6 : 1;
  for (std::size_t i = 0; i < count; ++i) {
    const double usual = load_element(element, values, i);
    double value = usual;
    if (family == ValueFamily::normal) {
      value = mean + deviation * draws.normal();
    } else if (family == ValueFamily::zeros) {
      // Single zeros everywhere, and one stretch that is long enough to hold whole rows.
      const bool in_stretch = i >= count / 4 && i < count / 2;
      if (in_stretch || draws.unit() < 0.25) value = 0;
    } else if (family == ValueFamily::repeated) {
      // Copies of a neighbour. With only a few values in all, the rounding errors of a long sum would not
      // average out, and a sound kernel could fail.
      const std::size_t distance = 1 + draws.next() % 8;
      if (distance <= i && draws.unit() < 0.75) value = load_element(element, values, i - distance);
    } else {
      value = draws.uniform(drawn);
    }
    store_element(element, values, i, value);
    if (!range.contains(load_element(element, values, i))) store_element(element, values, i, usual);
  }
}

}  // namespace tune
