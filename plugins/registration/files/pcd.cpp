// Reads the Point Cloud Library's format: as text, as records, or field by field and packed with LZF.
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <cmath>
#include <map>

#include "base/element_type.hpp"
#include "plugins/registration/files/scan.hpp"

namespace registration {
namespace {

using common::Lines;
using common::refuse;

constexpr std::size_t max_lzf_ratio = 90;  // Three bytes can stand for 264.

struct Field {
  const tune::ElementType* type = nullptr;
  std::size_t column = 0;  // Numbers before it in a record.
  std::size_t offset = 0;  // Bytes before it.
  std::size_t bytes = 0;
};

struct Layout {
  std::array<Field, 3> axes;
  std::size_t record_bytes = 0;
  std::size_t points = 0;
  std::string data;
};

Layout read_layout(const std::string& name, Lines& lines) {
  std::map<std::string, std::vector<std::string>> header;
  while (!header.contains("data")) {
    if (!lines.next()) refuse(name, "its header has no DATA line");
    const std::string key = common::lower_case(lines.word("keyword"));
    header[key == "columns" ? "fields" : key] = common::split_list(common::lower_case(lines.rest()), " \t");
  }
  const auto whole = [&](const char* key, std::size_t index) {
    const double value =
        index < header[key].size() ? common::parse_number(header[key][index]).value_or(-1) : -1;
    if (!(value >= 0 && value <= max_scan_points) || value != std::floor(value))
      refuse(name, "entry {} of its header's '{}' must be a whole number up to {}", index + 1, key,
             max_scan_points);
    return static_cast<std::size_t>(value);
  };
  const std::vector<std::string>& names = header["fields"];
  if (!header.contains("count")) header["count"].assign(names.size(), "1");
  if (header["type"].size() != names.size())
    refuse(name, "its header has {} fields but {} types", names.size(), header["type"].size());
  Layout layout;
  layout.points = header.contains("points") ? whole("points", 0) : whole("width", 0) * whole("height", 0);
  layout.data = header["data"].empty() ? "" : header["data"].front();
  for (std::size_t field = 0, column = 0; field < names.size(); column += whole("count", field++)) {
    const std::size_t size = whole("size", field);
    const std::size_t bytes = size * whole("count", field);
    if (size > 8) refuse(name, "its field '{}' has numbers of {} bytes", names[field].substr(0, 40), size);
    if (names[field] == "x" || names[field] == "y" || names[field] == "z")
      layout.axes.at(names[field][0] - 'x') = {
          tune::find_numpy_type(header["type"][field] + std::to_string(size)), column, layout.record_bytes,
          bytes};
    layout.record_bytes += bytes;
  }
  for (const Field& axis : layout.axes) {
    const bool is_pcd_type = axis.type != nullptr && axis.type != &tune::element_type_of<tune::Float16>();
    if (axis.bytes == 0 || !is_pcd_type) refuse(name, "it needs the numeric fields x, y and z");
  }
  return layout;
}

void read_lines(const Layout& layout, Lines& lines, Scan& scan) {
  const std::size_t last = std::ranges::max(layout.axes, {}, &Field::column).column;
  std::vector<double> values;
  for (std::size_t point = 0; point < layout.points; ++point) {
    if (!lines.next()) refuse(lines.place(), "the file ends after {} of its {} points", point, layout.points);
    for (values.clear(); values.size() <= last;) values.push_back(lines.any_number("coordinates"));
    scan.add(values[layout.axes[0].column], values[layout.axes[1].column], values[layout.axes[2].column]);
  }
}

std::string unpacked(const std::string& name, std::string_view bytes) {
  const auto size_at = [&](std::size_t at) {
    return static_cast<unsigned>(tune::element_type_of<std::uint32_t>().load(&bytes[at]));
  };
  if (bytes.size() < 8 || size_at(0) > bytes.size() - 8) refuse(name, "its compressed data is cut short");
  std::string fields(std::min<std::size_t>(size_at(4), max_lzf_ratio * size_at(0)), '\0');
  if (!fields.empty() && lzf_decompress(bytes.data() + 8, size_at(0), fields.data(),
                                        static_cast<unsigned>(fields.size())) != size_at(4))
    refuse(name, "its compressed data is damaged");
  return fields;
}

}  // namespace

bool is_pcd(const common::File& file) {
  Lines lines(file);
  if (!lines.next()) return false;
  const std::string first = common::lower_case(lines.word("keyword"));
  return first == "version" || first == "fields" || first == "columns";
}

void read_pcd(const common::File& file, Scan& scan) {
  Lines lines(file);
  const Layout layout = read_layout(file.name, lines);
  if (layout.data == "ascii") {
    read_lines(layout, lines, scan);
    return;
  }
  const bool packed = layout.data == "binary_compressed";
  if (!packed && layout.data != "binary")
    refuse(lines.place(), "DATA is '{}', not ascii, binary or binary_compressed", layout.data.substr(0, 40));
  const std::string fields = packed ? unpacked(file.name, lines.unread()) : "";
  const std::string_view bytes = packed ? std::string_view(fields) : lines.unread();
  if (bytes.size() / layout.record_bytes < layout.points)
    refuse(file.name, "it ends after {} of its {} points", bytes.size() / layout.record_bytes, layout.points);
  for (std::size_t point = 0; point < layout.points; ++point) {
    const auto at = [&](const Field& axis) {
      return axis.type->load(&bytes[packed ? axis.offset * layout.points + point * axis.bytes
                                           : point * layout.record_bytes + axis.offset]);
    };
    scan.add(at(layout.axes[0]), at(layout.axes[1]), at(layout.axes[2]));
  }
}

}  // namespace registration
