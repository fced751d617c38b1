// Reads and writes NumPy's .npy files.
#include "plugins/common/npy.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "plugins/common/files.hpp"

namespace common {
namespace {

constexpr std::uint64_t max_npy_bytes = 64ULL << 30;
constexpr std::size_t max_dimensions = 64;

// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_not_of(": '\"", colon);
  return start == std::string_view::npos ? "" : header.substr(start);
}

std::vector<std::size_t> shape_in(std::string_view text) {
  std::vector<std::size_t> shape;
  text = text.substr(0, text.find(')'));
  for (std::size_t at = 0; shape.size() <= max_dimensions &&
                           (at = text.find_first_of("-0123456789", at)) != std::string_view::npos;) {
    std::size_t& extent = shape.emplace_back(SIZE_MAX);
    std::from_chars(&text[at], text.data() + text.size(), extent);
    at = text.find(',', at);
  }
  return shape;
}

std::vector<std::byte> from_fortran_order(const Array& array, std::size_t size) {
  std::vector<std::byte> ordered(array.data.size());
  for (std::size_t from = 0; from < ordered.size() / size; ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&ordered[to * size], &array.data[from * size], size);
  }
  return ordered;
}

}  // namespace

Array parse_npy(std::string_view bytes, const std::string& name) {
  const auto require = [&](bool holds, const std::string& cause) {
    if (!holds) throw tune::BadInput(name + ": " + cause);
  };
  require(!bytes.starts_with("PK"),
          "it is a zip archive, such as .npz or .xlsx; save an array with numpy.save, or a sheet as CSV");
  require(bytes.size() >= 12 && bytes.starts_with("\x93NUMPY") && bytes[6] >= 1 && bytes[6] <= 3,
          "it is not a .npy file of version 1 to 3");
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[8], start - 8);
  require(bytes.size() - start >= length, "it ends within its header");
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);

  std::string_view type = value_of(header, "descr");
  type = type.substr(0, type.find_first_of("'\""));
  const bool has_byte_order = type.find_first_of("<>|=") == 0;
  std::string_view kind_and_bytes = has_byte_order ? type.substr(1) : "";
  if (kind_and_bytes == "b1") kind_and_bytes = "u1";
  require(tune::find_numpy_type(kind_and_bytes) != nullptr,
          fmt::format("its elements are '{}', not integers or floats of up to 8 bytes", type.substr(0, 20)));
  require(value_of(header, "shape").starts_with('('), "its header has no shape");
  Array array{std::string(kind_and_bytes), shape_in(value_of(header, "shape")), {}};
  const std::size_t size = array.element_type().bytes;
  std::size_t total = size;
  for (const std::size_t extent : array.shape)
    require(!__builtin_mul_overflow(total, extent, &total), "its shape is impossible");
  require(array.shape.size() <= max_dimensions && total == bytes.size(),
          fmt::format("its shape needs {} bytes, but it holds {}", total, bytes.size()));

  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  array.data.assign(first, first + total);
  for (std::size_t at = 0; type[0] == '>' && at < total; at += size)
    std::reverse(array.data.data() + at, array.data.data() + at + size);
  if (value_of(header, "fortran_order").starts_with("True")) array.data = from_fortran_order(array, size);
  return array;
}

Array read_npy(const std::filesystem::path& path) {
  return parse_npy(read_file(path, max_npy_bytes), path.string());
}

bool is_npy(std::string_view bytes) {
  return bytes.starts_with("\x93NUMPY") || bytes.starts_with("PK\x03\x04");
}

template <class T>
std::vector<T> numbers_of(const Array& array) {
  const tune::ElementType& type = array.element_type();
  const std::size_t size = type.bytes;
  std::vector<T> numbers(array.data.size() / size);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<T>(type.load(&array.data[i * size]));
  return numbers;
}
template std::vector<float> numbers_of(const Array&);
template std::vector<double> numbers_of(const Array&);

std::string encode_npy(const Array& array) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (", array.type);
  for (const std::size_t extent : array.shape) header += fmt::format("{}, ", extent);
  header += "), }";
  // The data starts at a multiple of 64 bytes.
  header.append(63 - (header.size() + 10) % 64, ' ') += '\n';
  std::string bytes("\x93NUMPY\x01\x00", 8);
  bytes += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return (bytes + header).append(reinterpret_cast<const char*>(array.data.data()), array.data.size());
}

}  // namespace common
