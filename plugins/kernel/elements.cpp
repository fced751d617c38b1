// Converts and compares arguments.
#include "plugins/kernel/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kernel {
namespace {

double root_mean_square(const ElementType& type, std::span<const std::byte> values) {
  double sum = 0;
  for (std::size_t at = 0; at < values.size(); at += type.bytes) sum += std::pow(type.load(&values[at]), 2);
  return std::sqrt(sum * static_cast<double>(type.bytes) / static_cast<double>(values.size()));
}

// An integer keeps all its digits.
std::string element_text(const ElementType& type, const std::byte* element) {
  return tune::visit_element_type(type, [&]<class T>(T value) {
    std::memcpy(&value, element, sizeof value);
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("{}", value);
    } else {
      return fmt::format("{:.9g}", static_cast<double>(value));
    }
  });
}

}  // namespace

const ElementType& element_type(const std::string& name) {
  if (name == "bool") return tune::element_type_of<std::uint8_t>();
  if (name == "unsigned") return tune::element_type_of<std::uint32_t>();
  if (name == "size_t") return tune::element_type_of<std::uint64_t>();
  if (const ElementType* type = tune::find_element_type(name)) return *type;
  throw tune::BadInput(fmt::format(
      "the type '{}' is none of f8e4m3, f8e5m2, f16, bf16, f32, f64, i8 to i64 and u8 to u64", name));
}

tune_element abi_element(const ElementType& type) {
  return tune::visit_element_type(type, []<class T>(T /*zero*/) { return tune::element_of<T>; });
}

Bytes converted(const Bytes& values, const ElementType& from, const ElementType& to) {
  if (&from == &to) return values;
  Bytes result(values.size() / from.bytes * to.bytes);
  for (std::size_t i = 0; i < values.size() / from.bytes; ++i)
    to.store(&result[i * to.bytes], from.load(&values[i * from.bytes]));
  return result;
}

tune::Tolerance tolerance_for(const ElementType& type, std::span<const std::byte> expected,
                              const Closeness& closeness) {
  if (closeness.tolerance) return *closeness.tolerance;
  return tune::default_tolerance(abi_element(type), root_mean_square(type, expected));
}

void require_close(const std::string& name, const ElementType& type, std::span<const std::byte> got,
                   std::span<const std::byte> expected, const Closeness& closeness) {
  if (std::memcmp(got.data(), expected.data(), got.size()) == 0) return;
  const bool exact = !type.is_real && !closeness.tolerance;
  const tune::Tolerance tolerance = tolerance_for(type, expected, closeness);
  std::size_t first = 0;
  std::size_t wrong = 0;
  double total = 0;
  for (std::size_t at = 0; at < got.size(); at += type.bytes) {
    const double wanted = type.load(&expected[at]);
    const double difference = std::abs(type.load(&got[at]) - wanted);
    const double limit =
        std::max(tolerance.absolute + tolerance.relative * std::abs(wanted), closeness.negligible);
    total += difference;
    const bool passes = exact ? std::memcmp(&got[at], &expected[at], type.bytes) == 0
                              : difference <= limit && limit < HUGE_VAL;
    if (passes) continue;
    if (wrong == 0) first = at;
    ++wrong;
  }
  if (closeness.summed) {
    if (total <= *closeness.summed) return;
    throw tune::Wrong(
        fmt::format("{}: the differences sum to {:g}, but may to {:g}", name, total, *closeness.summed));
  }
  const std::size_t count = got.size() / type.bytes;
  if (wrong > 0) {
    throw tune::Wrong(fmt::format("{}[{}]: got {}, expected {} ({} of {} elements are off)", name,
                                  first / type.bytes, element_text(type, &got[first]),
                                  element_text(type, &expected[first]), wrong, count));
  }
  if (tune::is_narrow_real(abi_element(type)) && !closeness.tolerance) {
    tune::require_unbiased(name, abi_element(type), got.data(), count,
                           [&](std::size_t i) { return type.load(&expected[i * type.bytes]); });
  }
}

std::vector<double> numbers_in(const ElementType& type, std::span<const std::byte> values) {
  std::vector<double> numbers(values.size() / type.bytes);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = type.load(&values[i * type.bytes]);
  return numbers;
}

tune::Tolerance family_tolerance(const ElementType& type, const Closeness& closeness) {
  // One element may take up all of a summed tolerance.
  if (closeness.summed) return {.relative = 0, .absolute = *closeness.summed};
  tune::Tolerance tolerance = closeness.tolerance.value_or(tune::default_tolerance(abi_element(type), 0));
  tolerance.absolute = std::max(tolerance.absolute, closeness.negligible);
  return tolerance;
}

void require_within_limits(const std::string& name, const ElementType& type, std::span<const std::byte> got,
                           std::span<const double> reference) {
  const std::size_t count = reference.size() / 2;
  std::size_t first = 0;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::abs(type.load(&got[i * type.bytes]) - reference[i]) <= reference[count + i]) continue;
    if (wrong == 0) first = i;
    ++wrong;
  }
  if (wrong == 0) return;
  throw tune::Wrong(fmt::format("{}[{}]: got {}, expected {:.9g} ({} of {} elements are off)", name, first,
                                element_text(type, &got[first * type.bytes]), reference[first], wrong,
                                count));
}

}  // namespace kernel
