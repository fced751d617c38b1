// The types that an array's elements can have, for code that learns them only at run time.
#pragma once

#include <tune/narrow_float.hpp>

#include <boost/mp11/algorithm.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace tune {

// In the order of element_types(). A new type is an entry in both.
using CppElementTypes = boost::mp11::mp_list<Float16, float, double, std::int8_t, std::int16_t, std::int32_t,
                                             std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                                             std::uint64_t, BFloat16, Float8E4M3, Float8E5M2>;

// There is one object for each type, so their addresses can be compared.
struct ElementType {
  std::string_view name;       // "f32"
  std::string_view long_name;  // "float32"
  std::string_view c_name;     // "float", "uchar": as OpenCL C and PLY spell it.
  std::string_view numpy;      // NumPy's kind and bytes: "f4". Its "i8" is our "i64". Empty if it has none.
  std::size_t bytes;
  bool is_real;
  // Both take any alignment. Storing an integer saturates.
  double (*load)(const void* from);
  void (*store)(void* to, double value);
};

std::span<const ElementType> element_types();

// Both are null for an unknown name. The first takes a name, a long name or a C name.
const ElementType* find_element_type(std::string_view name);
const ElementType* find_numpy_type(std::string_view kind_and_bytes);

template <class T>
const ElementType& element_type_of() {
  static_assert(boost::mp11::mp_contains<CppElementTypes, T>::value);
  return element_types()[boost::mp11::mp_find<CppElementTypes, T>::value];
}

// Returns `body(zero)`, for a zero of the C++ type that `type` stands for.
template <class Body>
auto visit_element_type(const ElementType& type, Body body) {
  const auto index = static_cast<std::size_t>(&type - element_types().data());
  return boost::mp11::mp_with_index<boost::mp11::mp_size<CppElementTypes>>(
      index, [&](auto constant) { return body(boost::mp11::mp_at<CppElementTypes, decltype(constant)>{}); });
}

}  // namespace tune
