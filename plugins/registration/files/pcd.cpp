// Reads the Point Cloud Library's format: as text, as records, or field by field and packed with LZF.
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <cmath>
#include <map>

#include "base/element_type.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/registration/files/formats.hpp"

namespace registration {
namespace {

using common::Lines;
using common::refuse;

constexpr int max_pcd_header_lines = 10;
constexpr std::size_t max_lzf_ratio = 90;  // Three bytes can stand for 264.

struct Field {
  const tune::ElementType* type = nullptr;
  std::size_t column = 0;  // Numbers before it in a record.
  std::size_t offset = 0;  // Bytes before it.
  std::size_t bytes = 0;
};

struct Layout {
  std::array<Field, 3> axes;
  std::size_t record_numbers = 0;
  std::size_t record_bytes = 0;
  std::size_t points = 0;
  bool is_organised = false;  // A grid, with a point for each beam or pixel.
  std::string data;
};

// The words of each line up to DATA, by its keyword. All are in lower case.
using PcdHeader = std::map<std::string, std::vector<std::string>>;

PcdHeader read_header(const std::string& name, Lines& lines) {
  PcdHeader header;
  while (!header.contains("data")) {
    if (!lines.next()) refuse(name, "its header has no DATA line");
    std::string key = tune::lower_case(lines.word("keyword"));
    if (key == "columns") key = "fields";
    header[key] = tune::split_list(tune::lower_case(lines.rest()), " \t");
  }
  return header;
}

Layout read_layout(const std::string& name, Lines& lines) {
  PcdHeader header = read_header(name, lines);
  const auto whole = [&](const char* key, std::size_t index) {
    const std::vector<std::string>& words = header[key];
    const double value = index < words.size() ? tune::parse_number(words[index]).value_or(-1) : -1;
    if (value < 0 || value > max_scan_points || value != std::floor(value))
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
  layout.is_organised = header.contains("height") && whole("height", 0) > 1 && whole("width", 0) > 1;
  if (!header["data"].empty()) layout.data = header["data"].front();
  for (std::size_t field = 0; field < names.size(); ++field) {
    const std::string& field_name = names[field];
    const std::size_t size = whole("size", field);
    const std::size_t count = whole("count", field);
    if (size > 8) refuse(name, "its field '{}' has numbers of {} bytes", field_name.substr(0, 40), size);
    if (field_name == "x" || field_name == "y" || field_name == "z") {
      layout.axes.at(field_name[0] - 'x') = {
          .type = tune::find_numpy_type(header["type"][field] + std::to_string(size)),
          .column = layout.record_numbers,
          .offset = layout.record_bytes,
          .bytes = size * count};
    }
    layout.record_numbers += count;
    layout.record_bytes += size * count;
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
    values.clear();
    while (values.size() <= last) values.push_back(lines.any_number("coordinates"));
    // With more or fewer values than fields, it is unknown which belongs to which.
    std::size_t numbers = values.size();
    for (; !lines.rest().empty() && !lines.rest().starts_with('#'); ++numbers) lines.word("field");
    if (numbers != layout.record_numbers)
      refuse(lines.place(), "the line has {} values, and the header's fields have {}", numbers,
             layout.record_numbers);
    scan.add(values[layout.axes[0].column], values[layout.axes[1].column], values[layout.axes[2].column]);
  }
  if (lines.next() && lines.rest() != "\x1A")
    refuse(lines.place(), "there are more than the {} points that the header announces", layout.points);
}

// The data follows its size when packed and its size when unpacked.
std::string unpacked(const std::string& name, std::string_view bytes) {
  if (bytes.size() < 8) refuse(name, "its compressed data is cut short");
  const tune::ElementType& size_type = tune::element_type_of<std::uint32_t>();
  const auto packed_size = static_cast<unsigned>(size_type.load(bytes.data()));
  const auto full_size = static_cast<unsigned>(size_type.load(&bytes[4]));
  bytes.remove_prefix(8);
  if (packed_size > bytes.size()) refuse(name, "its compressed data is cut short");
  std::string fields(std::min<std::size_t>(full_size, max_lzf_ratio * packed_size), '\0');
  if (fields.empty()) return fields;
  const unsigned written =
      lzf_decompress(bytes.data(), packed_size, fields.data(), static_cast<unsigned>(fields.size()));
  if (written != full_size) refuse(name, "its compressed data is damaged");
  return fields;
}

}  // namespace

// A table's title may start with the same words, but no line on the types or the data follows it.
bool is_pcd(const common::File& start) {
  Lines lines(start);
  const auto next_keyword = [&] { return lines.next() ? tune::lower_case(lines.word("keyword")) : ""; };
  const std::string first = next_keyword();
  if (first != "version" && first != "fields" && first != "columns") return false;
  for (int line = 0; line < max_pcd_header_lines; ++line) {
    const std::string keyword = next_keyword();
    if (keyword == "type" || keyword == "data") return true;
  }
  return false;
}

void read_pcd(const common::File& file, Scan& scan) {
  Lines lines(file);
  const Layout layout = read_layout(file.name, lines);
  if (layout.is_organised) scan.zeros = Zeros::are_missing;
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
  // PCL pads a file with zeros.
  constexpr std::string_view padding("\0\r\n", 3);
  const std::string_view rest = bytes.substr(layout.points * layout.record_bytes);
  if (packed ? !rest.empty() : rest.find_first_not_of(padding) != std::string_view::npos)
    refuse(file.name, "it holds more than the {} points that its header announces", layout.points);
  for (std::size_t point = 0; point < layout.points; ++point) {
    const auto at = [&](const Field& axis) {
      const std::size_t by_field = axis.offset * layout.points + point * axis.bytes;
      const std::size_t by_record = point * layout.record_bytes + axis.offset;
      return axis.type->load(&bytes[packed ? by_field : by_record]);
    };
    scan.add(at(layout.axes[0]), at(layout.axes[1]), at(layout.axes[2]));
  }
}

}  // namespace registration
