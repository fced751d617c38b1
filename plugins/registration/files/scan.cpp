// Tells a scan's form, and reads those that are PLY, arrays or plain text.
#include "plugins/registration/files/scan.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "plugins/common/cells.hpp"
#include "plugins/common/npy.hpp"
#include "plugins/common/ply.hpp"

namespace registration {
namespace {

using common::refuse;

constexpr std::uint64_t max_scan_bytes = 16ULL << 30;
constexpr int max_heading_lines = 10;

// A wide array of three rows is by channel.
void read_array(const common::File& file, Scan& scan) {
  common::Array array = common::parse_npy(file.bytes, file.name);
  if (array.shape.size() == 3 && array.shape.front() == 1) array.shape.erase(array.shape.begin());
  if (array.shape.size() != 2 || array.shape[1] < 3)
    refuse(file.name, "its shape must be (points, 3 or more) or (3, points)");
  const std::vector<double> values = common::numbers_of<double>(array);
  const std::size_t width = array.shape[1];
  const bool by_channel = array.shape[0] == 3 && width > 9;
  if (by_channel) {
    for (std::size_t i = 0; i < width; ++i) scan.add(values[i], values[width + i], values[2 * width + i]);
  } else {
    for (std::size_t at = 0; at < values.size(); at += width)
      scan.add(values[at], values[at + 1], values[at + 2]);
  }
}

// Where a heading names x, y and z. CloudCompare starts it with "//".
void find_columns(const common::Cells& cells, std::array<std::size_t, 3>& columns) {
  std::vector<std::string> names;
  for (std::string_view cell : cells.all()) {
    if (cell.starts_with("//")) cell.remove_prefix(2);
    names.push_back(tune::lower_case(cell));
  }
  std::array<std::size_t, 3> found{};
  std::ranges::transform(std::array{"x", "y", "z"}, found.begin(),
                         [&](const char* axis) { return std::ranges::find(names, axis) - names.begin(); });
  if (std::ranges::max(found) < names.size()) columns = found;
}

// A heading has no number, unless it is the count of a .pts file.
bool is_heading(const common::Cells& cells) {
  if (cells.all().size() == 1) return true;
  for (std::size_t column = 0; column < cells.all().size(); ++column) {
    if (cells.number(column)) return false;
  }
  return true;
}

void read_text(const common::File& file, Scan& scan) {
  std::array<std::size_t, 3> columns{0, 1, 2};
  common::Cells cells(file);
  for (int line = 0; cells.next(); ++line) {
    if (scan.points.empty() && line < max_heading_lines && is_heading(cells)) {
      find_columns(cells, columns);
      continue;
    }
    const auto coordinate = [&](std::size_t axis) {
      const std::size_t column = columns.at(axis);
      if (column >= cells.all().size())
        refuse(cells.place(), "the line ends before its {}, or the file is no PLY, PCD, XYZ or .npy",
               "xyz"[axis]);
      const std::optional<double> value = cells.number(column);
      if (!value)
        refuse(cells.place(), "{} is '{}', not a number", "xyz"[axis], cells.all()[column].substr(0, 40));
      return *value;
    };
    const std::array point{coordinate(0), coordinate(1), coordinate(2)};
    scan.add(point[0], point[1], point[2]);
  }
}

}  // namespace

void Scan::add(double x, double y, double z) {
  if (!std::isfinite(x) || !std::isfinite(y) || !std::isfinite(z) || (x == 0 && y == 0 && z == 0)) {
    ++skipped;
    return;
  }
  if (points.size() == max_scan_points)
    refuse(name, "it has more than the limit of {} points", max_scan_points);
  points.push_back({x, y, z});
}

Scan parse_scan(const common::File& file) {
  Scan scan{.name = file.name};
  if (common::is_ply(file.bytes)) {
    common::Ply(file).read({"x", "y", "z"},
                           [&](std::span<const double> at) { scan.add(at[0], at[1], at[2]); });
  } else if (common::is_npy(file.bytes)) {
    read_array(file, scan);
  } else if (is_pcd(file)) {
    read_pcd(file, scan);
  } else {
    read_text(file, scan);
  }
  if (scan.points.size() < 3)
    refuse(file.name, "it has {} usable points, and a scan needs 3", scan.points.size());
  return scan;
}

Scan read_scan(const std::filesystem::path& path) {
  return parse_scan(common::load_file(path, max_scan_bytes));
}

}  // namespace registration
