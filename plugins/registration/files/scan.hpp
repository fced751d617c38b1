// Scans, in the forms that scanners and libraries write.
#pragma once

#include <array>
#include <cstdint>

#include "plugins/common/input.hpp"

namespace registration {

constexpr std::size_t max_scan_points = 1 << 27;

using Position = std::array<double, 3>;

// What the format says of a point at (0, 0, 0), which many scanners give for a beam without a return.
enum class Zeros : std::uint8_t { unknown, are_points, are_missing };

struct Scan {
  std::string name;
  std::vector<Position> points;
  // The points that were skipped.
  std::size_t no_returns = 0;
  std::size_t not_finite = 0;
  std::string first_not_finite;  // Its place, in a table.
  Zeros zeros = Zeros::unknown;
  std::string unit;                // As "mm", if the columns' names give one.
  std::vector<std::string> notes;  // All that was skipped or assumed.

  // Skips what is not finite.
  void add(double x, double y, double z);
};

// The form is told from the contents. Both throw tune::BadInput or tune::InputError.
Scan read_scan(const std::filesystem::path& path);
Scan parse_scan(const common::File& file);

}  // namespace registration
