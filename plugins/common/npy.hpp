// NumPy's .npy files: versions 1 to 3 are read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/element_type.hpp"

namespace common {

struct Array {
  std::string type;  // NumPy's kind and bytes: "f4", "i8", "u1".
  std::vector<std::size_t> shape;
  std::vector<std::byte> data;  // Little-endian and in C's order, whatever the file had.
  bool is_raw = false;          // The file names no type, and `type` is an unsigned one of the same size.

  [[nodiscard]] const tune::ElementType& element_type() const { return *tune::find_numpy_type(type); }
};

// Both throw tune::BadInput or tune::InputError, which names the file and the cause.
// Raw elements are refused unless they have `raw_bytes` each.
Array parse_npy(std::string_view bytes, const std::string& name, std::size_t raw_bytes = 0);
Array read_npy(const std::filesystem::path& path, std::size_t raw_bytes = 0);
bool is_npy(std::string_view bytes);

// For float and double. What is too large for T becomes infinite.
template <class T>
std::vector<T> numbers_of(const Array& array);

std::string encode_npy(const Array& array);

}  // namespace common
