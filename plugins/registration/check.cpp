// Judges neighbours, edge features and poses.
#include "plugins/registration/check.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.hpp"
#include "plugins/registration/fit.hpp"
#include "plugins/registration/reference.hpp"

namespace registration {
namespace {

constexpr double underflow_tolerance = 1e-37;  // Single precision cannot tell smaller squares apart.

// Checks the neighbours of one point; `row` counts points over all clouds. `reference` holds its k least
// squared distances, or is null if the reference did not probe it. The list must then start at distance 0 and
// ascend.
void check_row(const Clouds& clouds, std::size_t row, std::span<const std::int32_t> found,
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
  const double tolerance = 1 + (clouds.channels + 8) * 0x1p-23;
  for (std::size_t rank = 0; rank < found.size(); ++rank) {
    double limit = 0;
    if (reference != nullptr) {
      limit = reference[rank];
    } else if (rank > 0) {
      limit = squares[std::min(rank + 1, found.size() - 1)];
    }
    if (squares[rank] > limit * tolerance + underflow_tolerance)
      fail(rank, fmt::format("is {:.8g} away, but another only {:.8g}", std::sqrt(squares[rank]),
                             std::sqrt(limit)));
  }
}

}  // namespace

void check_neighbours(const Clouds& clouds, int k, std::span<const std::int32_t> neighbours,
                      std::span<const float> reference) {
  const std::vector<std::size_t> probed = probed_rows(clouds);
  constexpr std::size_t per_task = 512;
  const std::size_t rows = neighbours.size() / k;
  tune::parallel_for(common::ceil_div(rows, per_task), [&](std::size_t task) {
    std::size_t probe = std::ranges::lower_bound(probed, task * per_task) - probed.begin();
    for (std::size_t row = task * per_task; row < std::min(rows, (task + 1) * per_task); ++row) {
      const float* distances = nullptr;
      if (probe < probed.size() && probed[probe] == row) {
        distances = &reference[probe * k];
        ++probe;
      }
      check_row(clouds, row, neighbours.subspan(row * k, k), distances);
    }
  });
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

double check_poses(const Clouds& sources, std::span<const double> poses, std::span<const double> reference) {
  // A near tie may give one point another match.
  constexpr double rounding_tolerance = 2e-4;
  constexpr double tolerance_of_one_match = 0.2;
  const double limit = rounding_tolerance + tolerance_of_one_match / sources.points;
  double worst = 0;
  for (int cloud = 0; cloud < sources.count; ++cloud) {
    double squared_error = 0;
    double squared_radius = 1e-60;  // Above 0, since all points may be the same.
    for (int axis = 0; axis < 3; ++axis) {
      const double* got = &poses[cloud * pose_size + pose_columns * axis];
      const double* wanted = &reference[cloud * pose_size + pose_columns * axis];
      const std::span values(sources.row(cloud, axis), sources.points);
      double mean = 0;
      for (const float value : values) mean += double{value} / sources.points;
      for (int i = 0; i < sources.points; ++i) {
        const Point point = point_of(sources, cloud, i);
        const double difference = (got[0] - wanted[0]) * point.x + (got[1] - wanted[1]) * point.y +
                                  (got[2] - wanted[2]) * point.z + got[3] - wanted[3];
        squared_error += difference * difference;
        squared_radius += std::pow(values[i] - mean, 2);
      }
    }
    const double error = std::sqrt(squared_error / squared_radius);
    if (!(error <= limit)) {
      throw tune::Wrong(
          fmt::format("the pose of cloud {} is off by {:.2g} of the cloud's radius, and may be by {:.2g}",
                      cloud, error, limit));
    }
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace registration
