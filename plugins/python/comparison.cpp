// Compares arrays on all cores, in their own types.
#include "plugins/python/comparison.hpp"

#include <fmt/ranges.h>
#include <tune/check.hpp>

#include <atomic>
#include <mutex>
#include <utility>

namespace python {
namespace {

constexpr std::size_t sampled_for_scale = 1 << 18;
constexpr std::size_t neighbours = 64;
// A mask's value is at least this large, and nothing else comes within this factor of it.
constexpr double least_mask = 1000;
constexpr double mask_gap = 256;

// Of the finite elements that are not as they were in `before`.
std::vector<double> sampled_sizes(const Elements& values, const void* before) {
  std::vector<double> sizes;
  for (std::size_t i = 0; i < values.count; i += (values.count / sampled_for_scale) | 1) {
    const double value = values.at(i);
    if (std::isfinite(value) && (before == nullptr || value != values.moved_to(before).at(i)))
      sizes.push_back(std::abs(value));
  }
  return sizes;
}

double neighbours_scale(const Elements& expected, std::size_t index, double ceiling) {
  const std::size_t first = index / neighbours * neighbours;
  std::vector<double> near;
  for (std::size_t i = first; i < std::min(first + neighbours, expected.count); ++i) {
    if (std::abs(expected.at(i)) <= ceiling) near.push_back(expected.at(i));
  }
  return tune::root_mean_square(near);
}

// Judges the elements of one chunk, in ascending order.
class Judge {
 public:
  Judge(const Elements& expected, const Allowance& allowance) : expected_(expected), allowance_(allowance) {}

  template <class T>
  bool passes(T wanted, T got, std::size_t index) {
    if constexpr (std::is_integral_v<T>) {
      const auto distance = static_cast<std::uint64_t>(std::max(wanted, got)) -
                            static_cast<std::uint64_t>(std::min(wanted, got));
      return static_cast<double>(distance) <= allowance_.absolute;
    } else {
      const auto right = static_cast<double>(wanted);
      const auto value = static_cast<double>(got);
      if (!std::isfinite(right)) return value == right || (std::isnan(value) && std::isnan(right));
      const double error = std::abs(value - right);
      if (error <= limit(right, allowance_.magnitudes.scale)) return true;
      return std::isfinite(error) && error <= limit(right, scale_near(index));
    }
  }

  double limit_at(std::size_t index) {
    return limit(expected_.at(index), std::max(allowance_.magnitudes.scale, scale_near(index)));
  }

 private:
  [[nodiscard]] double limit(double right, double scale) const {
    return allowance_.absolute + allowance_.relative * std::abs(right) + allowance_.share * scale;
  }

  double scale_near(std::size_t index) {
    if (std::exchange(group_, index / neighbours) != index / neighbours)
      group_scale_ = neighbours_scale(expected_, index, allowance_.magnitudes.ceiling);
    return group_scale_;
  }

  const Elements& expected_;
  const Allowance& allowance_;
  std::size_t group_ = SIZE_MAX;
  double group_scale_ = 0;
};

std::string element_name(const std::string& name, const std::vector<std::size_t>& shape, std::size_t index,
                         std::size_t count) {
  if (shape.empty()) return count == 1 ? name : fmt::format("{}[{}]", name, index);
  std::vector<std::size_t> indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) indices[axis] = index % shape[axis];
  return fmt::format("{}[{}]", name, fmt::join(indices, ", "));
}

std::string element_text(const Elements& values, std::size_t index) {
  return tune::visit_element(values.type, [&]<class T>(T /*zero*/) {
    const T value = static_cast<const T*>(values.data)[index];
    if constexpr (std::is_integral_v<T>) {
      return std::to_string(value);
    } else {
      return fmt::format("{:.{}g}", static_cast<double>(value), sizeof(T) == sizeof(double) ? 15 : 7);
    }
  });
}

}  // namespace

Magnitudes magnitudes_of(const Elements& values, const void* before) {
  std::vector<double> sizes = sampled_sizes(values, before);
  if (sizes.empty()) sizes = sampled_sizes(values, nullptr);
  if (sizes.empty()) return {};
  const double largest = std::ranges::max(sizes);
  double below_largest = 0;
  for (const double size : sizes) {
    if (size < largest / 2) below_largest = std::max(below_largest, size);
  }
  const bool has_mask = largest >= least_mask && below_largest > 0 && below_largest < largest / mask_gap;
  const double ceiling = has_mask ? largest / mask_gap : largest * mask_gap;
  std::erase_if(sizes, [&](double size) { return size > ceiling; });
  return {.scale = tune::root_mean_square(sizes), .largest = std::ranges::max(sizes), .ceiling = ceiling};
}

bool is_finite(const Elements& values) {
  std::atomic<bool> all_are = true;
  for_each_chunk(values, [&]<class T>(T* typed, std::size_t first, std::size_t end) {
    if (!std::all_of(typed + first, typed + end,
                     [](T value) { return std::isfinite(static_cast<double>(value)); }))
      all_are = false;
  });
  return all_are;
}

Difference difference_of(const Elements& values, const void* others) {
  Difference whole;
  double squares = 0;
  std::mutex mutex;
  for_each_chunk(values, [&]<class T>(T* ours, std::size_t first, std::size_t end) {
    const auto* theirs = static_cast<const T*>(others);
    if (std::memcmp(ours + first, theirs + first, (end - first) * sizeof(T)) == 0) return;
    Difference part;
    double part_squares = 0;
    for (std::size_t i = first; i < end; ++i) {
      const auto one = static_cast<double>(ours[i]);
      const auto other = static_cast<double>(theirs[i]);
      if (std::isfinite(one) != std::isfinite(other)) ++part.newly_non_finite;
      if (!std::isfinite(one - other)) continue;
      part.largest = std::max(part.largest, std::abs(one - other));
      part_squares += (one - other) * (one - other);
    }
    const std::scoped_lock lock(mutex);
    whole.largest = std::max(whole.largest, part.largest);
    whole.newly_non_finite += part.newly_non_finite;
    squares += part_squares;
  });
  whole.root_mean_square = std::sqrt(squares / static_cast<double>(std::max<std::size_t>(values.count, 1)));
  return whole;
}

void compare(const std::string& name, const std::vector<std::size_t>& shape, const Elements& expected,
             const void* got, const Allowance& allowance) {
  std::size_t first_wrong = SIZE_MAX;
  std::size_t wrong = 0;
  std::mutex mutex;
  for_each_chunk(expected, [&]<class T>(T* wanted, std::size_t first, std::size_t end) {
    const auto* values = static_cast<const T*>(got);
    if (std::memcmp(wanted + first, values + first, (end - first) * sizeof(T)) == 0) return;
    Judge judge(expected, allowance);
    std::size_t earliest = SIZE_MAX;
    std::size_t count = 0;
    for (std::size_t i = first; i < end; ++i) {
      if (judge.passes(wanted[i], values[i], i)) continue;
      earliest = std::min(earliest, i);
      ++count;
    }
    const std::scoped_lock lock(mutex);
    first_wrong = std::min(first_wrong, earliest);
    wrong += count;
  });
  if (wrong == 0) return;
  const Elements actual = expected.moved_to(got);
  std::string reason =
      fmt::format("{}: got {}, expected {}", element_name(name, shape, first_wrong, expected.count),
                  element_text(actual, first_wrong), element_text(expected, first_wrong));
  if (tune::is_real(expected.type) && std::isfinite(actual.at(first_wrong) - expected.at(first_wrong)))
    reason += fmt::format(" within {:.2g}", Judge(expected, allowance).limit_at(first_wrong));
  if (expected.count > 1) reason += fmt::format(" ({} of {} elements are off)", wrong, expected.count);
  if (std::isnan(actual.at(first_wrong))) reason += "; memory that was never written also holds NaN";
  throw tune::Wrong(reason);
}

}  // namespace python
