// Decides whether a family of inputs counts, and how far a sound kernel may be off on it.
//
// A tolerance is stated for the usual values. On others, sums cancel and errors grow with the scale. So the
// reference is evaluated again on inputs that are nudged by about the tolerance, and an element may be off by
// what that does to it, beyond a widened tolerance. Where that leaves little to judge, the family is refused.
#pragma once

#include <tune/check.hpp>
#include <tune/families.hpp>

#include <functional>
#include <limits>
#include <vector>

namespace tune::detail {

struct InputValues {
  tune_element element = TUNE_U8;
  void* data = nullptr;
  std::size_t count = 0;
};

// Nudges floating-point inputs in place, and restores them when it is destroyed.
class NudgedInputs {
 public:
  explicit NudgedInputs(const std::vector<InputValues>& inputs) {
    for (const InputValues& input : inputs) {
      if (!is_real(input.element)) continue;
      Kept kept{.input = input, .original = {}, .lowest = HUGE_VAL, .highest = -HUGE_VAL};
      bool all_whole = true;
      for (std::size_t i = 0; i < input.count; ++i) {
        const double value = load_element(input.element, input.data, i);
        kept.lowest = std::min(kept.lowest, value);
        kept.highest = std::max(kept.highest, value);
        all_whole = all_whole && value == std::floor(value);
      }
      if (all_whole) continue;  // They may be indices or counts.
      const auto* bytes = static_cast<const std::byte*>(input.data);
      kept.original.assign(bytes, bytes + input.count * element_size(input.element));
      least_share_ = std::max(least_share_, precision_of(input.element).epsilon);
      kept_.push_back(std::move(kept));
    }
  }
  NudgedInputs(const NudgedInputs&) = delete;
  NudgedInputs& operator=(const NudgedInputs&) = delete;
  ~NudgedInputs() {
    for (const Kept& kept : kept_) std::memcpy(kept.input.data, kept.original.data(), kept.original.size());
  }

  // A smaller nudge would be rounded away in the coarsest input.
  [[nodiscard]] double least_share() const { return least_share_; }

  // Moves each value by up to `share` of itself, in a random direction that the sign of `share` reverses.
  // None leaves the span of its input's values, so a domain is respected.
  void nudge(double share, std::uint64_t seed, bool moves_zeros) {
    Draws draws(seed);
    for (const Kept& kept : kept_) {
      const InputValues& input = kept.input;
      for (std::size_t i = 0; i < input.count; ++i) {
        const double value = load_element(input.element, kept.original.data(), i);
        const double draw = draws.unit() - 0.5;
        const double step = share * (draw + std::copysign(0.5, draw));
        const double moved = value == 0 && moves_zeros ? step : value * (1 + step);
        store_element(input.element, input.data, i, std::min(std::max(moved, kept.lowest), kept.highest));
      }
    }
  }

 private:
  struct Kept {
    InputValues input;
    std::vector<std::byte> original;
    double lowest;
    double highest;
  };

  std::vector<Kept> kept_;
  double least_share_ = 0;
};

inline bool fits(tune_element element, double value) {
  return visit_element(element, [&](auto zero) -> bool {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      return value >= static_cast<double>(std::numeric_limits<T>::min()) &&
             value <= static_cast<double>(std::numeric_limits<T>::max());
    } else {
      return std::isfinite(static_cast<double>(static_cast<T>(value)));
    }
  });
}

// The share of an output's size that the tolerance allows. An absolute one is taken to be meant for outputs
// near 1, and so grows with them.
inline double relative_accuracy(tune_element element, Tolerance tolerance) {
  if (!is_real(element)) return tolerance.relative;
  return std::max({tolerance.relative, std::min(tolerance.absolute, 3e-3), precision_of(element).accuracy});
}

// An error that says nothing at any scale: a subnormal number that is flushed to zero, or the rounding of
// an intermediate result near 1, as in exp(x) - 1.
inline double negligible_error(tune_element element) {
  if (!is_real(element)) return 0;
  const double computed_in = precision_of(element == TUNE_F64 ? TUNE_F64 : TUNE_F32).epsilon;
  return std::max(precision_of(element).smallest_normal, 2 * computed_in);
}

// The least and the greatest that each element of the reference became on nudged inputs.
struct NudgedReference {
  std::vector<double> lowest;
  std::vector<double> highest;
  double share = 0;  // By which the inputs were nudged.
};

inline NudgedReference evaluate_nudged(const std::vector<InputValues>& inputs, tune_element element,
                                       double accuracy,
                                       const std::function<std::vector<double>()>& evaluate) {
  NudgedInputs nudged(inputs);
  NudgedReference result;
  const double wanted = accuracy > 0 ? std::min(accuracy, 0x1p-7) : 0x1p-18;
  result.share = std::max(wanted, nudged.least_share());
  // Both ways, to cross any threshold that is near; twice, since the changes to a sum may happen to cancel.
  for (std::uint64_t round = 0; round < 4; ++round) {
    // An integer output may be an index, for which any of several equal zeros is as good as another.
    nudged.nudge(round % 2 == 0 ? result.share : -result.share, round / 2, !is_real(element));
    const std::vector<double> values = evaluate();
    result.lowest.resize(values.size(), HUGE_VAL);
    result.highest.resize(values.size(), -HUGE_VAL);
    for (std::size_t i = 0; i < values.size(); ++i) {
      result.lowest[i] = std::min(result.lowest[i], values[i]);
      result.highest[i] = std::isnan(values[i]) ? HUGE_VAL : std::max(result.highest[i], values[i]);
    }
  }
  return result;
}

// Returns the reference's elements, followed by how far each may be off. Throws BadInput if it is not finite
// or not well conditioned. The last call of `evaluate` is on the inputs as they were.
inline std::vector<double> family_reference(const std::string& name, tune_element element,
                                            Tolerance tolerance, const std::vector<InputValues>& inputs,
                                            const std::function<std::vector<double>()>& evaluate) {
  const double accuracy = relative_accuracy(element, tolerance);
  const NudgedReference nudged = evaluate_nudged(inputs, element, accuracy, evaluate);
  std::vector<double> values = evaluate();
  const std::size_t count = values.size();
  const auto require_fit = [&](std::size_t i, double value) {
    if (fits(element, value)) return;
    throw BadInput("the reference of " + name + "[" + std::to_string(i) +
                   "] is not finite, or too large for its type");
  };
  for (std::size_t i = 0; i < count; ++i) require_fit(i, values[i]);

  const double scale = root_mean_square(values);
  const double widened = std::max(accuracy, std::min(16 * accuracy, 0.05));
  // Inputs of a narrow type were nudged by more than the tolerance.
  const double weight = accuracy > 0 ? std::min(1.0, accuracy / nudged.share) : 1;
  std::size_t unstable = 0;
  values.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const double size = std::abs(values[i]) + scale;
    const double limit = tolerance.absolute + negligible_error(element) + widened * size;
    if (is_real(element)) require_fit(i, std::abs(values[i]) * (1 + widened));
    const double change =
        weight * std::max(nudged.highest.at(i) - values[i], values[i] - nudged.lowest.at(i));
    if (change > limit && (!is_real(element) || change > 0.1 * size)) ++unstable;
    values[count + i] = std::min(limit + 2 * change, std::numeric_limits<double>::max());
  }
  if (unstable > count / 16) {
    throw BadInput("the reference of " + name +
                   " is not well conditioned: a slight change of the inputs moves " +
                   std::to_string(unstable) + " of its " + std::to_string(count) + " elements far");
  }
  return values;
}

}  // namespace tune::detail
