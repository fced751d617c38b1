// Converts and compares arguments.
#include "plugins/kernel/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kernel {
namespace {

// The default relative tolerance; 0 for integers.
double accuracy_of(const ElementType& type) {
  if (&type == &tune::element_type_of<tune::Float16>()) return 1e-2;
  if (&type == &tune::element_type_of<float>()) return 1e-4;
  if (&type == &tune::element_type_of<double>()) return 1e-10;
  return 0;
}

double root_mean_square(const ElementType& type, std::span<const std::byte> values) {
  double sum = 0;
  for (std::size_t at = 0; at < values.size(); at += type.bytes) sum += std::pow(type.load(&values[at]), 2);
  return std::sqrt(sum * static_cast<double>(type.bytes) / static_cast<double>(values.size()));
}

}  // namespace

const ElementType& element_type(const std::string& name) {
  if (name == "bool") return tune::element_type_of<std::uint8_t>();
  if (name == "unsigned") return tune::element_type_of<std::uint32_t>();
  if (name == "size_t") return tune::element_type_of<std::uint64_t>();
  if (const ElementType* type = tune::find_element_type(name)) return *type;
  throw tune::BadInput(fmt::format("the type '{}' is none of f16, f32, f64, i8 to i64 and u8 to u64", name));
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
  return {accuracy_of(type), accuracy_of(type) * root_mean_square(type, expected)};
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
  if (wrong == 0) return;
  throw tune::Wrong(fmt::format("{}[{}]: got {:.9g}, expected {:.9g} ({} of {} elements are off)", name,
                                first / type.bytes, type.load(&got[first]), type.load(&expected[first]),
                                wrong, got.size() / type.bytes));
}

}  // namespace kernel
