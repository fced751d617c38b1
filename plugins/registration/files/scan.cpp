// Tells a scan's format, and which of its points are a scanner's beams without a return.
#include "plugins/registration/files/scan.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "plugins/common/format_names.hpp"
#include "plugins/common/npy.hpp"
#include "plugins/common/ply.hpp"
#include "plugins/registration/files/formats.hpp"

namespace registration {
namespace {

using common::refuse;

constexpr std::uint64_t max_scan_bytes = 16ULL << 30;
// No mesh repeats a vertex more often.
constexpr std::size_t max_repeats = 64;
constexpr Position zero_position{};

void read_array(const common::File& file, Scan& scan) {
  common::Array array = common::parse_npy(file.bytes, file.name);
  if (array.shape.size() == 3 && array.shape.front() == 1) array.shape.erase(array.shape.begin());
  if (array.shape.size() != 2 || array.shape[1] < 3)
    refuse(file.name, "its shape must be (points, 3 or more) or (3, points)");
  const std::size_t rows = array.shape[0];
  const std::size_t width = array.shape[1];
  const std::vector<double> values = common::numbers_of<double>(array);
  if (has_points_in_columns(rows, width, scan)) {
    for (std::size_t i = 0; i < width; ++i) scan.add(values[i], values[width + i], values[2 * width + i]);
  } else {
    for (std::size_t at = 0; at < values.size(); at += width)
      scan.add(values[at], values[at + 1], values[at + 2]);
  }
}

void read_ply(const common::File& file, Scan& scan) {
  const common::Ply ply(file);
  if (ply.vertices().has("packed_position"))
    refuse(file.name, "it is a compressed PLY of Gaussian splats; export it as a standard one");
  if (ply.find("face") != nullptr) scan.zeros = Zeros::are_points;
  ply.read(ply.vertices(), {"x", "y", "z"},
           [&](std::span<const double> at) { scan.add(at[0], at[1], at[2]); });
}

void require_known_text(const common::File& file, const common::File& start) {
  std::string_view format = common::foreign_format(file);
  const bool is_binary =
      std::ranges::any_of(tune::trim(start.bytes), [](unsigned char c) { return c < '\t'; });
  // Numbers may start with any byte, so they may pass for JSON.
  if (is_binary && common::extension_of(file) == ".bin" && !start.bytes.starts_with("CCB"))
    refuse(file.name,
           "it is raw binary, such as a KITTI or nuScenes .bin, which does not say how many numbers a point "
           "has; "
           "save it as .npy");
  if (is_binary && format.empty()) format = "binary, of an unknown format";
  if (!format.empty()) refuse(file.name, "it is {}; give the scan as PLY, PCD, LAS, XYZ or .npy", format);
}

void read_any_format(const common::File& file, Scan& scan) {
  const common::File start{.name = file.name, .bytes = common::start_of(file)};
  if (common::is_ply(file.bytes)) {
    read_ply(file, scan);
  } else if (common::is_npy(file.bytes)) {
    read_array(file, scan);
  } else if (is_las(start)) {
    read_las(file, scan);
  } else if (is_pcd(start)) {
    read_pcd(file, scan);
  } else if (is_off(start)) {
    read_off(file, scan);
  } else {
    require_known_text(file, start);
    if (is_obj(start)) {
      read_obj(file, scan);
    } else if (is_ptx(start)) {
      read_ptx(file, scan);
    } else {
      read_point_table(file, scan);
    }
  }
}

// How often the most frequent point occurs, the origin aside.
std::size_t most_repeats(std::vector<Position> points) {
  std::erase(points, zero_position);
  std::ranges::sort(points);
  std::size_t most = 0;
  std::size_t run = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    run = i > 0 && points[i] == points[i - 1] ? run + 1 : 1;
    most = std::max(most, run);
  }
  return most;
}

// Whether the box round the other points is many times its own size from the origin, as in map coordinates.
bool is_origin_remote(const std::vector<Position>& points) {
  constexpr double remote_sizes = 10;
  double size = 0;
  double gap = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    double low = INFINITY;
    double high = -INFINITY;
    for (const Position& point : points) {
      if (point == zero_position) continue;
      low = std::min(low, point.at(axis));
      high = std::max(high, point.at(axis));
    }
    size = std::max(size, high - low);
    gap = std::max({gap, low, -high});
  }
  return gap > remote_sizes * size;
}

bool are_zeros_missing(const Scan& scan) {
  if (scan.zeros != Zeros::unknown) return scan.zeros == Zeros::are_missing;
  const std::size_t zeros = std::ranges::count(scan.points, zero_position);
  if (zeros == 0) return false;
  if (zeros > max_repeats || is_origin_remote(scan.points)) return true;
  return zeros > 1 && zeros > most_repeats(scan.points);
}

}  // namespace

void Scan::add(double x, double y, double z) {
  if (!std::isfinite(x) || !std::isfinite(y) || !std::isfinite(z)) {
    ++not_finite;
    return;
  }
  if (points.size() == max_scan_points)
    refuse(name, "it has more than the limit of {} points", max_scan_points);
  points.push_back({x, y, z});
}

Scan parse_scan(const common::File& file) {
  Scan scan{.name = file.name};
  read_any_format(file, scan);
  if (are_zeros_missing(scan)) scan.no_returns += std::erase(scan.points, zero_position);
  if (scan.points.size() < 3)
    refuse(file.name, "it has {} usable points, and a scan needs 3", scan.points.size());
  if (scan.not_finite > 0) {
    std::string note =
        fmt::format("{}: {} points are skipped as missing or not finite", file.name, scan.not_finite);
    if (!scan.first_not_finite.empty()) note += ", the first at " + scan.first_not_finite;
    scan.notes.push_back(note);
  }
  if (scan.no_returns > 0)
    scan.notes.push_back(fmt::format("{}: {} points are skipped as beams without a return, at (0, 0, 0)",
                                     file.name, scan.no_returns));
  return scan;
}

Scan read_scan(const std::filesystem::path& path) {
  return parse_scan(common::load_file(path, max_scan_bytes));
}

}  // namespace registration
