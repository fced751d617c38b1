// The map's geometry, and how strongly one unit pulls another.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "plugins/common/host_device.hpp"

namespace som {

// Both hexagonal grids shift the odd rows by half a unit. `hexagonal` measures as somoclu does, which rounds
// that half away; `honeycomb` is the exact geometry.
enum class Grid : std::uint8_t { rectangular, hexagonal, honeycomb };

// Units are numbered row by row.
struct Map {
  int rows = 0;
  int columns = 0;
  Grid grid = Grid::rectangular;
  bool toroid = false;

  [[nodiscard]] TUNE_HOST_DEVICE std::size_t units() const {
    return static_cast<std::size_t>(rows) * columns;
  }

  // From a unit in `row` to the one `dx` columns and `dy` rows on.
  [[nodiscard]] TUNE_HOST_DEVICE float squared_distance(int row, int dx, int dy) const {
    const int shift = grid == Grid::honeycomb ? ((row + dy) & 1) - (row & 1) : 0;
    float across = fabsf(static_cast<float>(dx) + 0.5F * static_cast<float>(shift));
    int down = dy < 0 ? -dy : dy;
    if (toroid && 2 * across > static_cast<float>(columns)) across = static_cast<float>(columns) - across;
    if (toroid && 2 * down > rows) down = rows - down;
    const int upper_row = dy < 0 ? row + dy : row;
    if (grid == Grid::hexagonal && (down & upper_row & 1) != 0 && across > 0) across -= 1;
    return across * across + static_cast<float>(down * down) * (grid == Grid::rectangular ? 1 : 0.75F);
  }
};

// Of one epoch.
struct Neighbourhood {
  float radius = 0;
  float sigma = 0;  // 0 for a bubble.
  bool truncated = false;

  template <class T>
  [[nodiscard]] TUNE_HOST_DEVICE T weight(float squared_distance) const {
    if (truncated && sqrtf(squared_distance) > radius) return 0;
    return sigma == 0 ? 1 : std::exp(-T(squared_distance) / (2 * T(sigma) * T(sigma)));
  }

  // Whether the weight is the product of one along the row and one along the column.
  [[nodiscard]] bool separable_on(const Map& map) const {
    return !truncated && map.grid == Grid::rectangular;
  }
};

// A unit whose samples weigh less than this in all keeps its vector.
constexpr float least_total_weight = 1e-25F;

// One pass of the update: which units a unit takes its weighted sum from.
enum class Pass : std::uint8_t { along_row, along_column, whole_map };

// The weights of all offsets, in memory that the caller owns.
template <class T>
class WeightTable {
 public:
  static std::size_t size_for(const Map& map) { return 8 * map.units(); }

  WeightTable(const Map& map, const Neighbourhood& neighbourhood, T* memory) : map_(map), weights_(memory) {
    for (int row = 0; row < 2; ++row) {
      for (int dy = 1 - map.rows; dy < map.rows; ++dy) {
        for (int dx = 1 - map.columns; dx < map.columns; ++dx)
          memory[line(row, dy) + dx] = neighbourhood.weight<T>(map.squared_distance(row, dx, dy));
      }
    }
  }

  // Indexed by dx.
  [[nodiscard]] const T* from(int row, int dy) const { return weights_ + line(row, dy); }

 private:
  [[nodiscard]] std::ptrdiff_t line(int row, int dy) const {
    return (2 * std::ptrdiff_t{(2 * (row & 1) + 1) * map_.rows + dy} + 1) * map_.columns;
  }

  Map map_;
  const T* weights_;
};

}  // namespace som
