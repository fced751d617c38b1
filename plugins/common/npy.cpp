// Reads and writes NumPy's .npy files.
#include "plugins/common/npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "plugins/common/input.hpp"

namespace common {
namespace {

constexpr std::uint64_t max_npy_bytes = 64ULL << 30;
constexpr std::size_t max_dimensions = 64;
constexpr std::string_view npy_magic = "\x93NUMPY";

// What follows `key` in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_not_of(": '\"", colon);
  return start == std::string_view::npos ? "" : header.substr(start);
}

std::vector<std::size_t> shape_in(std::string_view text) {
  std::vector<std::size_t> shape;
  text = text.substr(0, text.find(')'));
  std::size_t at = 0;
  while (shape.size() <= max_dimensions) {
    at = text.find_first_of("-0123456789", at);
    if (at == std::string_view::npos) break;
    // An extent that is negative or too large stays impossible.
    std::size_t& extent = shape.emplace_back(SIZE_MAX);
    std::from_chars(&text[at], text.data() + text.size(), extent);
    at = text.find(',', at);
  }
  return shape;
}

// Takes all that comes before the data off the front of `bytes`, and returns the dictionary in it.
std::string_view take_header(std::string_view& bytes, const std::string& name) {
  if (bytes.starts_with("PK"))
    refuse(name,
           "it is a zip archive, such as .npz or .xlsx; save an array with numpy.save, or a sheet as CSV");
  const int version = bytes.size() >= 12 && bytes.starts_with(npy_magic) ? bytes[npy_magic.size()] : 0;
  if (version < 1 || version > 3) refuse(name, "it is not a .npy file of version 1 to 3");
  constexpr std::size_t length_offset = 8;
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[length_offset], length_bytes);
  bytes.remove_prefix(length_offset + length_bytes);
  if (bytes.size() < length) refuse(name, "it ends within its header");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

// The "f4" of "<f4". Booleans are read as bytes. Empty if there is no byte order.
std::string_view numpy_type_in(std::string_view descriptor) {
  if (descriptor.find_first_of("<>|=") != 0) return "";
  const std::string_view type = descriptor.substr(1);
  return type == "b1" ? "u1" : type;
}

// What the elements are, and the way out.
std::string_view unsupported_kind(std::string_view descriptor) {
  if (descriptor.starts_with('['))
    return "records of a structured array; stack the fields with numpy.column_stack";
  const std::string_view type = numpy_type_in(descriptor);
  if (type.starts_with('c')) return "complex numbers; if they are real, save the array's .real";
  if (type.starts_with('f')) return "long doubles; convert them with .astype(float)";
  if (type.starts_with('O')) return "pickled Python objects; convert them with .astype(float)";
  if (type.find_first_of("SU") == 0) return "text; convert them with .astype(float)";
  if (type.find_first_of("Mm") == 0) return "dates or durations; convert them with .astype(float)";
  if (type.starts_with('V'))
    return "raw bytes, as which NumPy saves bfloat16; convert them with .astype(float)";
  return "not integers or floats of up to 8 bytes";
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

Array parse_npy(std::string_view bytes, const std::string& name, std::size_t raw_bytes) {
  const std::string_view header = take_header(bytes, name);
  std::string_view descriptor = value_of(header, "descr");
  descriptor = descriptor.substr(0, descriptor.find_first_of("'\""));
  std::string type(numpy_type_in(descriptor));
  // ml_dtypes calls float8_e5m2 "f1", and its other types raw.
  const bool is_raw = type == "V" + std::to_string(raw_bytes) || (type == "f1" && raw_bytes == 1);
  if (is_raw) type.front() = 'u';
  if (tune::find_numpy_type(type) == nullptr)
    refuse(name, "its elements are '{}', {}",
           descriptor.starts_with('[') ? "[...]" : descriptor.substr(0, 20), unsupported_kind(descriptor));
  const std::string_view shape = value_of(header, "shape");
  if (!shape.starts_with('(')) refuse(name, "its header has no shape");

  Array array{.type = type, .shape = shape_in(shape), .is_raw = is_raw};
  const std::size_t size = array.element_type().bytes;
  std::size_t total = size;
  for (const std::size_t extent : array.shape) {
    if (__builtin_mul_overflow(total, extent, &total)) refuse(name, "its shape is impossible");
  }
  if (array.shape.size() > max_dimensions || total != bytes.size())
    refuse(name, "its shape needs {} bytes, but it holds {}", total, bytes.size());

  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  array.data.assign(first, first + total);
  if (descriptor.starts_with('>')) {
    for (std::size_t at = 0; at < total; at += size)
      std::reverse(array.data.data() + at, array.data.data() + at + size);
  }
  if (value_of(header, "fortran_order").starts_with("True")) array.data = from_fortran_order(array, size);
  return array;
}

Array read_npy(const std::filesystem::path& path, std::size_t raw_bytes) {
  const File file = load_file(path, max_npy_bytes);
  return parse_npy(file.bytes, file.name, raw_bytes);
}

bool is_npy(std::string_view bytes) {
  return bytes.starts_with(npy_magic) || bytes.starts_with("PK\x03\x04");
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
  header.append(63 - (header.size() + 10) % 64, ' ');
  header += '\n';
  std::string bytes("\x93NUMPY\x01\x00", 8);
  bytes += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes.append(reinterpret_cast<const char*>(array.data.data()), array.data.size());
  return bytes;
}

}  // namespace common
