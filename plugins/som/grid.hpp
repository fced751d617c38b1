// The map's geometry, and the neighbourhood function that weights one unit's samples for another.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "plugins/common/host_device.hpp"

namespace som {

// Both hexagonal grids shift the odd rows by half a unit. `hexagonal` measures as somoclu does, which rounds
// that half away; `honeycomb` is the exact geometry.
enum class Grid : std::uint8_t { rectangular, hexagonal, honeycomb };

constexpr float hexagonal_row_height_squared = 0.75F;

// One pass of the update: which units a unit takes its weighted sum from.
enum class Pass : std::uint8_t { along_row, along_column, whole_map };

// Units are numbered row by row.
struct Map {
  int rows = 0;
  int columns = 0;
  Grid grid = Grid::rectangular;
  bool toroid = false;

  [[nodiscard]] TUNE_HOST_DEVICE std::size_t units() const {
    return static_cast<std::size_t>(rows) * columns;
  }

  // A pass works through the map line by line. A line is a column in the pass along a column, and else a row.
  [[nodiscard]] TUNE_HOST_DEVICE int line_count(Pass pass) const {
    if (pass == Pass::along_column) return columns;
    return rows;
  }
  [[nodiscard]] TUNE_HOST_DEVICE int line_length(Pass pass) const {
    if (pass == Pass::along_column) return rows;
    return columns;
  }
  [[nodiscard]] TUNE_HOST_DEVICE int unit_on_line(Pass pass, int line, int position) const {
    if (pass == Pass::along_column) return position * columns + line;
    return line * columns + position;
  }

  // From a unit in `row` to the one `dx` columns and `dy` rows on.
  [[nodiscard]] TUNE_HOST_DEVICE float squared_distance(int row, int dx, int dy) const {
    int half_shifts = 0;
    if (grid == Grid::honeycomb) half_shifts = ((row + dy) & 1) - (row & 1);
    float across = fabsf(static_cast<float>(dx) + 0.5F * static_cast<float>(half_shifts));
    int down = dy < 0 ? -dy : dy;
    if (toroid && 2 * across > static_cast<float>(columns)) across = static_cast<float>(columns) - across;
    if (toroid && 2 * down > rows) down = rows - down;
    // somoclu takes off a whole column if the upper row is odd and the rows are an odd number apart.
    const int upper_row = dy < 0 ? row + dy : row;
    if (grid == Grid::hexagonal && (down & upper_row & 1) != 0 && across > 0) across -= 1;
    const float row_height_squared = grid == Grid::rectangular ? 1 : hexagonal_row_height_squared;
    return across * across + static_cast<float>(down * down) * row_height_squared;
  }
};

// The neighbourhood function of one epoch.
struct Neighbourhood {
  float radius = 0;
  float sigma = 0;  // 0 for a bubble.
  bool truncated = false;

  template <class T>
  [[nodiscard]] TUNE_HOST_DEVICE T weight(float squared_distance) const {
    if (truncated && sqrtf(squared_distance) > radius) return 0;
    if (sigma == 0) return 1;
    return std::exp(-T(squared_distance) / (2 * T(sigma) * T(sigma)));
  }

  // Whether the weight is the product of one along the row and one along the column.
  [[nodiscard]] bool separable_on(const Map& map) const {
    return !truncated && map.grid == Grid::rectangular;
  }
};

// A unit whose samples weigh less than this in all keeps its vector.
constexpr float min_total_weight = 1e-25F;

// The weights of all offsets, as [the row's parity][dy][dx], in memory that the caller owns.
template <class T>
class WeightTable {
 public:
  // Two parities, and two signs each of dy and dx.
  static std::size_t size_for(const Map& map) { return 8 * map.units(); }

  WeightTable(const Map& map, const Neighbourhood& neighbourhood, T* memory) : map_(map), weights_(memory) {
    for (int row = 0; row < 2; ++row) {
      for (int dy = 1 - map.rows; dy < map.rows; ++dy) {
        for (int dx = 1 - map.columns; dx < map.columns; ++dx)
          memory[index_of(row, dy) + dx] = neighbourhood.weight<T>(map.squared_distance(row, dx, dy));
      }
    }
  }

  // The weights from a unit in `row` to the units `dy` rows on, indexed by dx, which may be negative.
  [[nodiscard]] const T* from(int row, int dy) const { return weights_ + index_of(row, dy); }

 private:
  // Of dx = 0, which is in the middle of a line of 2 * columns.
  [[nodiscard]] std::ptrdiff_t index_of(int row, int dy) const {
    const std::ptrdiff_t line = (2 * (row & 1) + 1) * map_.rows + dy;
    return (2 * line + 1) * map_.columns;
  }

  Map map_;
  const T* weights_;
};

}  // namespace som
