// The table of element types.
#include "base/element_type.hpp"

#include <array>
#include <cstring>
#include <limits>

namespace tune {
namespace {

template <class T>
double load_element(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<double>(value);
}

template <class T>
T saturated(double value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value > static_cast<double>(Limits::min())) return static_cast<T>(value);
  return Limits::min();  // NaN too.
}

template <class T>
void store_element(void* to, double value) {
  T typed;
  if constexpr (std::is_integral_v<T>) {
    typed = saturated<T>(value);
  } else {
    typed = static_cast<T>(value);
  }
  std::memcpy(to, &typed, sizeof typed);
}

struct ElementNames {
  std::string_view name;
  std::string_view long_name;
  std::string_view c_name;
  std::string_view numpy;
};

constexpr std::array<ElementNames, boost::mp11::mp_size<CppElementTypes>::value> element_names{{
    {"f16", "float16", "half", "f2"},
    {"f32", "float32", "float", "f4"},
    {"f64", "float64", "double", "f8"},
    {"i8", "int8", "char", "i1"},
    {"i16", "int16", "short", "i2"},
    {"i32", "int32", "int", "i4"},
    {"i64", "int64", "long", "i8"},
    {"u8", "uint8", "uchar", "u1"},
    {"u16", "uint16", "ushort", "u2"},
    {"u32", "uint32", "uint", "u4"},
    {"u64", "uint64", "ulong", "u8"},
    {"bf16", "bfloat16", "__nv_bfloat16", ""},
    {"f8e4m3", "float8_e4m3fn", "__nv_fp8_e4m3", ""},
    {"f8e5m2", "float8_e5m2", "__nv_fp8_e5m2", ""},
}};

template <class T>
constexpr ElementType describe_element() {
  const ElementNames& names = element_names[boost::mp11::mp_find<CppElementTypes, T>::value];
  return {.name = names.name,
          .long_name = names.long_name,
          .c_name = names.c_name,
          .numpy = names.numpy,
          .bytes = sizeof(T),
          .is_real = !std::is_integral_v<T>,
          .load = load_element<T>,
          .store = store_element<T>};
}

template <class... Types>
constexpr auto describe_elements(boost::mp11::mp_list<Types...> /*types*/) {
  return std::array{describe_element<Types>()...};
}

constexpr std::array element_table = describe_elements(CppElementTypes{});

}  // namespace

std::span<const ElementType> element_types() {
  return element_table;
}

const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : element_table) {
    if (name == type.name || name == type.long_name || name == type.c_name) return &type;
  }
  return nullptr;
}

const ElementType* find_numpy_type(std::string_view kind_and_bytes) {
  for (const ElementType& type : element_table) {
    if (!type.numpy.empty() && kind_and_bytes == type.numpy) return &type;
  }
  return nullptr;
}

}  // namespace tune
