// The U-matrix and its picture.
#include "plugins/som/u_matrix.hpp"

#include <algorithm>
#include <set>

#include "base/parallel.hpp"
#include "plugins/common/picture.hpp"
#include "plugins/som/reference.hpp"

namespace som {
namespace {

constexpr float neighbour_reach = 1.5F;
constexpr int picture_side = 800;

// A set, since on a small toroid two offsets can reach the same unit.
std::set<int> neighbours_of(const Map& map, int unit) {
  const int row = unit / map.columns;
  const int column = unit % map.columns;
  std::set<int> found;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      const int y = (row + dy + map.rows) % map.rows;
      const int x = (column + dx + 2 * map.columns) % map.columns;
      if (map.squared_distance(row, x - column, y - row) <= neighbour_reach * neighbour_reach)
        found.insert(y * map.columns + x);
    }
  }
  found.erase(unit);
  return found;
}

// The unit with the nearest centre; -1 for the gaps at a hexagonal map's edges. Lengths are in units.
int unit_at(const Map& map, float x, float y, float row_height) {
  const bool shifted = map.grid != Grid::rectangular;
  const auto own_row = static_cast<int>(y / row_height);
  int nearest = -1;
  float min_distance = HUGE_VALF;
  for (int row = own_row - 1; row <= own_row + 1; ++row) {
    float along = x;
    if (shifted && (row & 1) != 0) along -= 0.5F;
    const auto column = static_cast<int>(std::floor(along));
    const float to_centre = std::hypot(along - static_cast<float>(column) - 0.5F,
                                       y - (static_cast<float>(row) + 0.5F) * row_height);
    if (to_centre >= min_distance) continue;
    min_distance = to_centre;
    const bool on_map = row >= 0 && row < map.rows && column >= 0 && column < map.columns;
    nearest = on_map ? row * map.columns + column : -1;
  }
  return nearest;
}

}  // namespace

std::vector<float> u_matrix(const Map& map, std::span<const float> codebook) {
  const std::size_t features = codebook.size() / map.units();
  std::vector<float> heights(map.units());
  tune::parallel_for(map.units(), [&](std::size_t unit) {
    const std::set<int> neighbours = neighbours_of(map, static_cast<int>(unit));
    double sum = 0;
    for (const int other : neighbours)
      sum += distance(&codebook[unit * features], &codebook[other * features], features);
    if (!neighbours.empty()) heights[unit] = static_cast<float>(sum / static_cast<double>(neighbours.size()));
  });
  return heights;
}

std::string u_matrix_picture(const Map& map, std::span<const float> heights) {
  std::vector<float> sorted(heights.begin(), heights.end());
  std::ranges::sort(sorted);
  // A few peaks must not use up the colours.
  const float low = sorted.front();
  const float high = sorted[sorted.size() - 1 - sorted.size() / 100];
  const auto scale = static_cast<float>(std::max(2, picture_side / std::max(map.rows, map.columns)));
  auto row_width = static_cast<float>(map.columns);
  float row_height = 1;
  if (map.grid != Grid::rectangular) {
    row_width += 0.5F;
    row_height = std::sqrt(hexagonal_row_height_squared);
  }
  const auto width = static_cast<std::size_t>(scale * row_width);
  const auto height = static_cast<std::size_t>(scale * row_height * static_cast<float>(map.rows));
  std::vector<common::Colour> pixels(width * height, {255, 255, 255});
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      const int unit = unit_at(map, (static_cast<float>(x) + 0.5F) / scale,
                               (static_cast<float>(y) + 0.5F) / scale, row_height);
      if (unit < 0) continue;
      float level = 0;
      if (high > low) level = (heights[unit] - low) / (high - low);
      pixels[y * width + x] = common::ramp_colour(level);
    }
  }
  return common::encode_png(width, pixels);
}

}  // namespace som
