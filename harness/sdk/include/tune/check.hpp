// What a check sees, and the element-wise comparison that most plugins use.
#pragma once

#include <tune/stage.hpp>

#include <cmath>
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

// Throws Wrong, naming the first element that is off and how many are.
template <class T>
void compare(const std::string& name, std::span<const T> got, std::span<const double> expected,
             Tolerance tolerance) {
  if (got.size() != expected.size()) {
    throw std::logic_error("the reference for " + name + " has " + std::to_string(expected.size()) +
                           " elements, the buffer " + std::to_string(got.size()));
  }
  const auto passes = [&](std::size_t i) {
    const double limit = tolerance.absolute + tolerance.relative * std::abs(expected[i]);
    return std::abs(static_cast<double>(got[i]) - expected[i]) <= limit && limit < HUGE_VAL;
  };
  std::size_t first = 0;
  while (first < got.size() && passes(first)) ++first;
  if (first == got.size()) return;
  std::size_t wrong = 0;
  for (std::size_t i = first; i < got.size(); ++i) wrong += passes(i) ? 0 : 1;
  std::ostringstream reason;
  reason.precision(9);
  reason << name << '[' << first << "]: got " << +got[first] << ", expected " << expected[first] << " ("
         << wrong << " of " << got.size() << " elements are off)";
  throw Wrong(reason.str());
}

}  // namespace tune
