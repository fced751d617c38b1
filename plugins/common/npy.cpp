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

#ifdef __x86_64__
using Float16 = _Float16;
#else
using Float16 = __fp16;
#endif

template <class Stored>
double load_number(const void* from) {
  Stored value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<double>(value);
}

using NumberLoader = double (*)(const void*);

NumberLoader loader_for(std::string_view type) {
  const bool real = type[0] == 'f';
  const bool has_sign = type[0] == 'i';
  if (type[1] == '1') return has_sign ? load_number<std::int8_t> : load_number<std::uint8_t>;
  if (type[1] == '2')
    return real ? load_number<Float16> : has_sign ? load_number<std::int16_t> : load_number<std::uint16_t>;
  if (type[1] == '4')
    return real ? load_number<float> : has_sign ? load_number<std::int32_t> : load_number<std::uint32_t>;
  return real ? load_number<double> : has_sign ? load_number<std::int64_t> : load_number<std::uint64_t>;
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
  const bool plain = type.size() == 3 && type.find_first_of("<>|=") == 0 && type.find_first_of("biuf") == 1 &&
                     type.find_first_of("1248") == 2 && type.substr(1) != "f1" &&
                     (type[1] != 'b' || type[2] == '1');
  require(plain,
          fmt::format("its elements are '{}', not integers or floats of up to 8 bytes", type.substr(0, 20)));
  require(value_of(header, "shape").starts_with('('), "its header has no shape");
  Array array{std::string(type.substr(1)), shape_in(value_of(header, "shape")), {}};
  if (array.type == "b1") array.type = "u1";
  const auto size = static_cast<std::size_t>(type[2] - '0');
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
  const std::size_t size = array.type[1] - '0';
  const NumberLoader load = loader_for(array.type);
  std::vector<T> numbers(array.data.size() / size);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<T>(load(&array.data[i * size]));
  return numbers;
}
template std::vector<float> numbers_of(const Array&);
template std::vector<double> numbers_of(const Array&);

double stored_number(std::string_view type, const void* bytes) {
  return loader_for(type)(bytes);
}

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
