// Judges neighbours and edge features.
#include "plugins/registration/check.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/parallel.hpp"
#include "plugins/registration/reference.hpp"

namespace registration {
namespace {

constexpr double underflow_tolerance = 1e-37;  // Single precision cannot tell smaller squares apart.

// Checks the neighbours of one point; `row` counts points over all clouds. `reference` holds its k least
// squared distances, or is null if the reference did not probe it. The list must then start at distance 0 and
// ascend. Returns the largest share of the tolerance that a neighbour uses.
double check_row(const Clouds& clouds, std::size_t row, std::span<const std::int32_t> found,
                 const float* reference) {
  const auto cloud = static_cast<int>(row / clouds.points);
  const std::size_t point = row % clouds.points;
  const auto fail = [&](std::size_t rank, const std::string& cause) {
    throw tune::Wrong(
        fmt::format("cloud {}, point {}, neighbour {}: point {} {}", cloud, point, rank, found[rank], cause));
  };
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    if (found[rank] < 0 || found[rank] >= clouds.points) fail(rank, "is not in the cloud");
    if (std::ranges::count(found.first(rank), found[rank]) > 0) fail(rank, "is listed twice");
  }
  std::array<double, max_neighbours> squares{};
  for (int channel = 0; channel < clouds.channels; ++channel) {
    const float* values = clouds.row(cloud, channel);
    for (std::size_t rank = 0; rank < found.size(); ++rank) {
      const double difference = double{values[found[rank]]} - values[point];
      squares[rank] += difference * difference;
    }
  }
  // Twice what summing squared differences in single precision can lose.
  const double tolerance = (clouds.channels + 8) * 0x1p-23;
  double most_used = 0;
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    double limit = 0;
    if (reference != nullptr) {
      limit = reference[rank];
    } else if (rank > 0) {
      limit = squares[std::min(rank + 1, found.size() - 1)];
    }
    const double used = (squares[rank] - limit) / (limit * tolerance + underflow_tolerance);
    if (used > 1)
      fail(rank, fmt::format("is {:.8g} away, but another only {:.8g}", std::sqrt(squares[rank]),
                             std::sqrt(limit)));
    most_used = std::max(most_used, used);
  }
  return most_used;
}

}  // namespace

double check_neighbours(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                        std::span<const float> reference) {
  const std::vector<std::size_t> probed = probed_rows(clouds);
  constexpr std::size_t per_task = 512;
  const std::size_t rows = neighbours.size() / k;
  std::vector<double> used(common::ceil_div(rows, per_task));
  tune::parallel_for(used.size(), [&](std::size_t task) {
    std::size_t probe = std::ranges::lower_bound(probed, task * per_task) - probed.begin();
    for (std::size_t row = task * per_task; row < std::min(rows, (task + 1) * per_task); ++row) {
      const float* distances = nullptr;
      if (probe < probed.size() && probed[probe] == row) {
        distances = &reference[probe * k];
        ++probe;
      }
      used[task] = std::max(used[task], check_row(clouds, row, neighbours.subspan(row * k, k), distances));
    }
  });
  return std::ranges::max(used);
}

void check_edges(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                 std::span<const float> edges) {
  const std::size_t each = static_cast<std::size_t>(clouds.points) * k;
  tune::parallel_for(edges.size() / each, [&](std::size_t plane) {
    const auto cloud = static_cast<int>(plane / (2 * clouds.channels));
    const auto channel = static_cast<int>(plane % (2 * clouds.channels));
    const float* values = clouds.row(cloud, channel % clouds.channels);
    const bool holds_differences = channel < clouds.channels;
    for (std::size_t point = 0; std::cmp_less(point, clouds.points); ++point) {
      for (int rank = 0; rank < k; ++rank) {
        const std::size_t edge = point * k + rank;
        float expected = values[point];
        if (holds_differences) expected = values[neighbours[cloud * each + edge]] - values[point];
        if (edges[plane * each + edge] == expected) continue;
        throw tune::Wrong(
            fmt::format("edges of cloud {}, channel {}, point {}, neighbour {}: got {}, expected {}", cloud,
                        channel, point, rank, edges[plane * each + edge], expected));
      }
    }
  });
}

}  // namespace registration
