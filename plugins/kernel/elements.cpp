// The types that arguments can have.
#include "plugins/kernel/elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace kernel {
namespace {

template <class T>
double load_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<double>(value);
}

template <class T>
void store_as(std::byte* to, double value) {
  T typed;
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    typed = value >= static_cast<double>(Limits::max())  ? Limits::max()
            : value > static_cast<double>(Limits::min()) ? static_cast<T>(value)
                                                         : Limits::min();
  } else {
    typed = static_cast<T>(value);
  }
  std::memcpy(to, &typed, sizeof typed);
}

template <class T>
constexpr ElementType type_of(const char* name, const char* numpy, const char* in_c, double accuracy = 0) {
  return {name, numpy, in_c, sizeof(T), tune::detail::element_of<T>(), accuracy, load_as<T>, store_as<T>};
}

#ifdef __x86_64__
using Half = _Float16;
#else
using Half = __fp16;
#endif

constexpr std::array element_types{
    type_of<float>("f32", "f4", "float", 1e-4),      type_of<double>("f64", "f8", "double", 1e-10),
    type_of<Half>("f16", "f2", "half", 1e-2),        type_of<std::int8_t>("i8", "i1", "char"),
    type_of<std::uint8_t>("u8", "u1", "bool"),       type_of<std::int16_t>("i16", "i2", "short"),
    type_of<std::uint16_t>("u16", "u2", "ushort"),   type_of<std::int32_t>("i32", "i4", "int"),
    type_of<std::uint32_t>("u32", "u4", "unsigned"), type_of<std::int64_t>("i64", "i8", "long"),
    type_of<std::uint64_t>("u64", "u8", "size_t")};

double root_mean_square(const ElementType& type, std::span<const std::byte> values) {
  double sum = 0;
  for (std::size_t at = 0; at < values.size(); at += type.bytes) sum += std::pow(type.load(&values[at]), 2);
  return std::sqrt(sum * static_cast<double>(type.bytes) / static_cast<double>(values.size()));
}

}  // namespace

const ElementType& element_type(const std::string& name) {
  // NumPy's "i8" has eight bytes and ours eight bits, so its names are asked for as "numpy i8".
  const auto* found = std::ranges::find_if(element_types, [&](const ElementType& type) {
    const char* kind = type.name[0] == 'f' ? "float" : type.name[0] == 'i' ? "int" : "uint";
    return name == type.name || name == type.in_c || name == std::string("numpy ") + type.numpy ||
           name == fmt::format("{}{}", kind, type.name + 1);
  });
  if (found == element_types.end())
    throw tune::BadInput(
        fmt::format("the type '{}' is none of f16, f32, f64, i8 to i64 and u8 to u64", name));
  return *found;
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
  return {type.accuracy, type.accuracy * root_mean_square(type, expected)};
}

void require_close(const std::string& name, const ElementType& type, std::span<const std::byte> got,
                   std::span<const std::byte> expected, const Closeness& closeness) {
  if (std::memcmp(got.data(), expected.data(), got.size()) == 0) return;
  const bool exact = type.accuracy == 0 && !closeness.tolerance;
  const tune::Tolerance tolerance = tolerance_for(type, expected, closeness);
  std::size_t first = 0;
  std::size_t wrong = 0;
  double total = 0;
  for (std::size_t at = 0; at < got.size(); at += type.bytes) {
    const double wanted = type.load(&expected[at]);
    const double difference = std::abs(type.load(&got[at]) - wanted);
    const double limit = tolerance.absolute + tolerance.relative * std::abs(wanted);
    total += difference;
    const bool passes = exact ? std::memcmp(&got[at], &expected[at], type.bytes) == 0
                              : difference <= limit && limit < HUGE_VAL;
    if (!passes && wrong++ == 0) first = at;
  }
  if (closeness.summed ? total <= *closeness.summed : wrong == 0) return;
  if (closeness.summed)
    throw tune::Wrong(
        fmt::format("{}: the differences sum to {:g}, but may to {:g}", name, total, *closeness.summed));
  throw tune::Wrong(fmt::format("{}[{}]: got {:.9g}, expected {:.9g} ({} of {} elements are off)", name,
                                first / type.bytes, type.load(&got[first]), type.load(&expected[first]),
                                wrong, got.size() / type.bytes));
}

}  // namespace kernel
