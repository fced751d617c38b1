// Which of the ABI's element types a C++ type is, and how precise each of those is.
#pragma once

#include <tune/abi.h>
#include <tune/narrow_float.hpp>

#include <cstddef>
#include <stdexcept>

// CUDA's own types, declared here so that no CUDA header is needed.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace tune {
namespace detail {

template <class T>
constexpr tune_element integer_or_bytes() {
  if constexpr (!std::is_integral_v<T>) {  // NOLINT(bugprone-branch-clone): all else travels as bytes.
    return TUNE_U8;
  } else if constexpr (sizeof(T) == 1) {
    return std::is_signed_v<T> ? TUNE_I8 : TUNE_U8;
  } else if constexpr (sizeof(T) == 2) {
    return std::is_signed_v<T> ? TUNE_I16 : TUNE_U16;
  } else if constexpr (sizeof(T) == 4) {
    return std::is_signed_v<T> ? TUNE_I32 : TUNE_U32;
  } else if constexpr (sizeof(T) == 8) {
    return std::is_signed_v<T> ? TUNE_I64 : TUNE_U64;
  } else {
    return TUNE_U8;
  }
}

}  // namespace detail

// Any other type travels as bytes. Specialise this for a type of your own that is laid out as one of these.
template <class T>
inline constexpr tune_element element_of = detail::integer_or_bytes<T>();
template <>
inline constexpr tune_element element_of<float> = TUNE_F32;
template <>
inline constexpr tune_element element_of<double> = TUNE_F64;
template <>
inline constexpr tune_element element_of<Float16> = TUNE_F16;
template <>
inline constexpr tune_element element_of<BFloat16> = TUNE_BF16;
template <>
inline constexpr tune_element element_of<Float8E4M3> = TUNE_F8_E4M3;
template <>
inline constexpr tune_element element_of<Float8E5M2> = TUNE_F8_E5M2;
template <>
inline constexpr tune_element element_of<__half> = TUNE_F16;
template <>
inline constexpr tune_element element_of<__nv_bfloat16> = TUNE_BF16;
template <>
inline constexpr tune_element element_of<__nv_fp8_e4m3> = TUNE_F8_E4M3;
template <>
inline constexpr tune_element element_of<__nv_fp8_e5m2> = TUNE_F8_E5M2;
// Before release 13, GCC's C++ has _Float16 on x86 alone.
#if defined(__FLT16_MAX__) && !defined(__CUDACC__) && \
    (defined(__x86_64__) || defined(__clang__) || __GNUC__ >= 13)
template <>
inline constexpr tune_element element_of<_Float16> = TUNE_F16;
#endif
#if defined(__ARM_FP16_FORMAT_IEEE) && !defined(__CUDACC__)
template <>
inline constexpr tune_element element_of<__fp16> = TUNE_F16;
#endif

constexpr bool is_narrow_real(tune_element element) {
  return element == TUNE_F16 || element == TUNE_BF16 || element == TUNE_F8_E4M3 || element == TUNE_F8_E5M2;
}

constexpr bool is_real(tune_element element) {
  return element == TUNE_F32 || element == TUNE_F64 || is_narrow_real(element);
}

// Returns `body(zero)`, for a zero of a host type that is laid out as `element`.
template <class Body>
auto visit_element(tune_element element, const Body& body) {
  switch (element) {
    case TUNE_U8:
      return body(std::uint8_t{});
    case TUNE_U16:
      return body(std::uint16_t{});
    case TUNE_U32:
      return body(std::uint32_t{});
    case TUNE_U64:
      return body(std::uint64_t{});
    case TUNE_I8:
      return body(std::int8_t{});
    case TUNE_I16:
      return body(std::int16_t{});
    case TUNE_I32:
      return body(std::int32_t{});
    case TUNE_I64:
      return body(std::int64_t{});
    case TUNE_F8_E4M3:
      return body(Float8E4M3{});
    case TUNE_F8_E5M2:
      return body(Float8E5M2{});
    case TUNE_F16:
      return body(Float16{});
    case TUNE_BF16:
      return body(BFloat16{});
    case TUNE_F32:
      return body(float{});
    case TUNE_F64:
      return body(double{});
  }
  throw std::logic_error("an unknown element type");
}

inline std::size_t element_size(tune_element element) {
  return visit_element(element, [](auto zero) { return sizeof zero; });
}

inline double load_element(tune_element element, const void* array, std::size_t index) {
  return visit_element(element, [&](auto value) {
    std::memcpy(&value, static_cast<const std::byte*>(array) + index * sizeof value, sizeof value);
    return static_cast<double>(value);
  });
}

// An integer type must be able to hold the value.
inline void store_element(tune_element element, void* array, std::size_t index, double value) {
  visit_element(element, [&](auto zero) {
    const auto typed = static_cast<decltype(zero)>(value);
    std::memcpy(static_cast<std::byte*>(array) + index * sizeof typed, &typed, sizeof typed);
  });
}

// For a floating-point type.
inline double rounded_to(tune_element element, double value) {
  double room = 0;
  store_element(element, &room, 0, value);
  return load_element(element, &room, 0);
}

template <class T>
double as_double(const T& value) {
  if constexpr (is_narrow_real(element_of<T>)) {
    return load_element(element_of<T>, &value, 0);
  } else {
    return static_cast<double>(value);
  }
}

// All are 0 for an integer type.
struct Precision {
  double epsilon = 0;  // From 1 to the next number.
  double smallest_normal = 0;
  double accuracy = 0;  // The relative error that is allowed for rounding and for another order of summation.
};

constexpr Precision precision_of(tune_element element) {
  switch (element) {
    case TUNE_F8_E4M3:
      return {.epsilon = 0x1p-3, .smallest_normal = 0x1p-6, .accuracy = 0x1p-3};
    case TUNE_F8_E5M2:
      return {.epsilon = 0x1p-2, .smallest_normal = 0x1p-14, .accuracy = 0x1p-2};
    case TUNE_F16:
      return {.epsilon = 0x1p-10, .smallest_normal = 0x1p-14, .accuracy = 1e-2};
    case TUNE_BF16:
      return {.epsilon = 0x1p-7, .smallest_normal = 0x1p-126, .accuracy = 0x1p-6};
    case TUNE_F32:
      return {.epsilon = 0x1p-23, .smallest_normal = 0x1p-126, .accuracy = 1e-4};
    case TUNE_F64:
      return {.epsilon = 0x1p-52, .smallest_normal = 0x1p-1022, .accuracy = 1e-10};
    default:
      return {};
  }
}

}  // namespace tune
