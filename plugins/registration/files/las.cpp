// Reads the positions in a LAS file (ASPRS, versions 1.0 to 1.4).
#include "base/element_type.hpp"
#include "plugins/registration/files/formats.hpp"

namespace registration {
namespace {

using common::refuse;

// Where the header's fields start.
constexpr std::size_t las_minor_version = 25;
constexpr std::size_t las_first_record = 96;
constexpr std::size_t las_record_format = 104;
constexpr std::size_t las_record_bytes = 105;
constexpr std::size_t las_count = 107;
constexpr std::size_t las_scales = 131;
constexpr std::size_t las_offsets = 155;
constexpr std::size_t las_long_count = 247;  // From version 1.4 on.
// LAZ sets a high bit of the record format.
constexpr double las_first_compressed_format = 64;

template <class T>
double las_number(const common::File& file, std::size_t offset) {
  if (offset + sizeof(T) > file.bytes.size()) refuse(file.name, "its LAS header is cut short");
  return tune::element_type_of<T>().load(&file.bytes[offset]);
}

}  // namespace

bool is_las(const common::File& start) {
  return start.bytes.starts_with("LASF");
}

void read_las(const common::File& file, Scan& scan) {
  if (las_number<std::uint8_t>(file, las_record_format) >= las_first_compressed_format)
    refuse(file.name, "it is a LAZ file, which is compressed; convert it to LAS with laszip or PDAL");
  const auto first = static_cast<std::size_t>(las_number<std::uint32_t>(file, las_first_record));
  const auto record_bytes = static_cast<std::size_t>(las_number<std::uint16_t>(file, las_record_bytes));
  double count = las_number<std::uint32_t>(file, las_count);
  if (count == 0 && las_number<std::uint8_t>(file, las_minor_version) >= 4)
    count = las_number<std::uint64_t>(file, las_long_count);
  if (record_bytes < 3 * sizeof(std::int32_t) || first < las_offsets || first > file.bytes.size())
    refuse(file.name, "its LAS header is damaged");
  const std::size_t held = (file.bytes.size() - first) / record_bytes;
  if (count > static_cast<double>(held))
    refuse(file.name, "the LAS file ends after {} of its {} points", held, count);

  // A record starts with three integers, which are scaled and then offset.
  Position scales{};
  Position offsets{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    scales.at(axis) = las_number<double>(file, las_scales + axis * sizeof(double));
    offsets.at(axis) = las_number<double>(file, las_offsets + axis * sizeof(double));
  }
  for (std::size_t point = 0; point < static_cast<std::size_t>(count); ++point) {
    const auto coordinate = [&](std::size_t axis) {
      const std::size_t at = first + point * record_bytes + axis * sizeof(std::int32_t);
      return las_number<std::int32_t>(file, at) * scales.at(axis) + offsets.at(axis);
    };
    scan.add(coordinate(0), coordinate(1), coordinate(2));
  }
}

}  // namespace registration
