// Reads Leica's PTX: one or more grids of points, each in its scanner's frame and with the matrix that places
// it.
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/registration/files/formats.hpp"

namespace registration {
namespace {

using common::Lines;
using common::refuse;

// A point, as a row, is multiplied with it from the left: three rows of rotation, and the translation.
using Placement = std::array<Position, 4>;

void next_ptx_line(Lines& lines) {
  if (!lines.next()) refuse(lines.place(), "the PTX file ends within the header of a scan");
}

Placement read_placement(Lines& lines) {
  // The scanner's position and axes come first. The matrix alone places the points.
  for (int line = 0; line < 4; ++line) next_ptx_line(lines);
  Placement placement{};
  for (Position& row : placement) {
    next_ptx_line(lines);
    for (double& value : row) value = lines.number("PTX matrix's entry");
    const double last = lines.number("PTX matrix's last column");
    const double expected = &row == &placement.back() ? 1 : 0;
    if (std::abs(last - expected) > 1e-6)
      refuse(lines.place(), "the last column of a PTX matrix must be 0, 0, 0, 1, but here it is {}", last);
  }
  return placement;
}

std::int64_t read_grid_side(Lines& lines, const char* what) {
  const std::int64_t side = lines.integer(what);
  if (!lines.rest().empty())
    refuse(lines.place(), "a PTX scan should start here; the one before has more points than it announces");
  if (side < 0 || std::cmp_greater(side, max_scan_points))
    refuse(lines.place(), "the {} is {}, and must be from 0 to {}", what, side, max_scan_points);
  return side;
}

}  // namespace

// Columns, rows, and then the scanner's position and axes. A .pts file may start in the same way, but only if
// its first scan is empty or follows a title, and its points are all as wide.
bool is_ptx(const common::File& start) {
  Lines lines(start);
  for (const std::size_t numbers : {1, 1, 3, 3, 3, 3, 4}) {
    if (!lines.next()) return false;
    const std::vector<std::string> words = tune::split_list(lines.rest(), " \t");
    if (words.size() != numbers || !tune::parse_any_number(words.front())) return false;
  }
  return true;
}

void read_ptx(const common::File& file, Scan& scan) {
  scan.zeros = Zeros::are_points;  // Once they are placed.
  Lines lines(file);
  while (lines.next()) {
    const std::int64_t columns = read_grid_side(lines, "number of columns");
    next_ptx_line(lines);
    const std::int64_t count = columns * read_grid_side(lines, "number of rows");
    const Placement placement = read_placement(lines);
    for (std::int64_t point = 0; point < count; ++point) {
      if (!lines.next()) refuse(lines.place(), "the PTX scan ends after {} of its {} points", point, count);
      const Position local{lines.any_number("x"), lines.any_number("y"), lines.any_number("z")};
      if (local == Position{}) {
        ++scan.no_returns;
        continue;
      }
      const auto placed = [&](std::size_t axis) {
        return local[0] * placement[0].at(axis) + local[1] * placement[1].at(axis) +
               local[2] * placement[2].at(axis) + placement[3].at(axis);
      };
      scan.add(placed(0), placed(1), placed(2));
    }
  }
}

}  // namespace registration
