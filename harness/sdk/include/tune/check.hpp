// What a check sees, and the element-wise comparison that most plugins use.
#pragma once

#include <tune/stage.hpp>

#include <cmath>
#include <set>
#include <span>
#include <sstream>

namespace tune {

// Host copies of the outputs, as they were at the stop event.
class Outputs : public Stage {
 public:
  using Stage::Stage;

  template <class T>
  std::span<const T> operator[](Output<T> buffer) const {
    return {static_cast<const T*>(view(buffer.id).data), buffer.count};
  }
};

// An element passes if |got - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 0;
};

inline double root_mean_square(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  if (largest == 0) return 0;
  double sum = 0;
  for (const double value : values) sum += (value / largest) * (value / largest);
  return largest * std::sqrt(sum / static_cast<double>(values.size()));
}

// The type's accuracy, of an element's own size plus `scale`, the root mean square of all, since another
// order of summation changes a sum by a share of its terms. Nothing is summed in 8 bits, so there that share
// is bf16's.
inline Tolerance default_tolerance(tune_element element, double scale) {
  const Precision precision = precision_of(element);
  const double share = std::min(precision.accuracy, precision_of(TUNE_BF16).accuracy);
  const double smallest_step = precision.epsilon * precision.smallest_normal;
  return {.relative = precision.accuracy, .absolute = share * scale + smallest_step};
}

// One step of an 8-bit float is more than 4%, so an output that is too large or too small by that much shows
// only over many elements. Throws Wrong for one. `expected(i)` gives a double.
template <class Expected>
void require_unbiased(const std::string& name, tune_element element, const void* got, std::size_t count,
                      const Expected& expected) {
  constexpr double max_bias = 0.025;
  constexpr double standard_errors = 4;
  constexpr std::size_t min_distinct = 3;  // Equal elements may all lie on a tie, and round the other way.
  double total = 0;
  double excess = 0;
  double squares = 0;
  std::set<double> moved;
  for (std::size_t i = 0; i < count; ++i) {
    const double wanted = rounded_to(element, expected(i));
    const double difference = std::abs(load_element(element, got, i)) - std::abs(wanted);
    total += std::abs(wanted);
    excess += difference;
    squares += difference * difference;
    if (difference != 0 && moved.size() < min_distinct) moved.insert(std::abs(wanted));
  }
  const double allowed = std::max(max_bias * total, standard_errors * std::sqrt(squares));
  if (!(std::abs(excess) > allowed) || moved.size() < min_distinct) return;
  std::ostringstream reason;
  reason.precision(2);
  reason << name << ": its " << count << " elements are " << 100 * std::abs(excess) / total << "% too "
         << (excess > 0 ? "large" : "small") << " on average";
  throw Wrong(reason.str());
}

namespace detail {

// `Number` is double, or long double to hold 64-bit integers. `limit(i)` is how far element i may be off.
template <class T, class Number, class Limit>
void compare_within(const std::string& name, std::span<const T> got, std::span<const Number> expected,
                    const Limit& limit) {
  if (got.size() != expected.size()) {
    throw std::logic_error("the reference for " + name + " has " + std::to_string(expected.size()) +
                           " elements, the buffer " + std::to_string(got.size()));
  }
  const auto number = [&](std::size_t i) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<Number>(got[i]);
    } else {
      return as_double(got[i]);
    }
  };
  const auto passes = [&](std::size_t i) {
    if (std::abs(number(i) - expected[i]) <= limit(i) && limit(i) < HUGE_VAL) return true;
    // No tolerance can ask for more than the nearest value of the type.
    return is_narrow_real(element_of<T>) && std::isfinite(number(i)) &&
           number(i) == rounded_to(element_of<T>, static_cast<double>(expected[i]));
  };
  std::size_t first = 0;
  while (first < got.size() && passes(first)) ++first;
  if (first == got.size()) return;
  std::size_t wrong = 0;
  for (std::size_t i = first; i < got.size(); ++i) wrong += passes(i) ? 0 : 1;
  std::ostringstream reason;
  reason.precision(std::is_integral_v<T> ? 20 : 9);
  reason << name << '[' << first << "]: got " << number(first) << ", expected " << expected[first] << " ("
         << wrong << " of " << got.size() << " elements are off)";
  throw Wrong(reason.str());
}

}  // namespace detail

// Throws Wrong, naming the first element that is off and how many are.
template <class T>
void compare(const std::string& name, std::span<const T> got, std::span<const double> expected,
             Tolerance tolerance) {
  detail::compare_within(name, got, expected, [&](std::size_t i) {
    return tolerance.absolute + tolerance.relative * std::abs(expected[i]);
  });
}

}  // namespace tune
