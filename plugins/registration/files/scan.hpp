// Scans, in the forms that scanners and libraries write.
#pragma once

#include <array>

#include "plugins/common/input.hpp"

namespace registration {

constexpr std::size_t max_scan_points = 1 << 27;

struct Scan {
  std::string name;
  std::vector<std::array<double, 3>> points;
  std::size_t skipped = 0;

  // Skips what is not finite, and the (0, 0, 0) that a scanner gives for a beam without a return.
  void add(double x, double y, double z);
};

// The form is told from the contents. All of these throw tune::BadInput or tune::InputError.
Scan read_scan(const std::filesystem::path& path);
Scan parse_scan(const common::File& file);

bool is_pcd(const common::File& file);
void read_pcd(const common::File& file, Scan& scan);

}  // namespace registration
