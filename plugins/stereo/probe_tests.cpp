// Each test counts the probes that have some property, and bounds their share. A bound of one half is a bound
// on a median (the sign test), which the few gross errors of a sound map cannot move.
#include "plugins/stereo/probe_tests.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <optional>

namespace stereo {
namespace {

constexpr double degree = std::numbers::pi / 180;

// Each limit is the whole map's share of worse probes, which is usually 0.2, plus one of these.
constexpr double extra_region_share = 0.35;
constexpr double extra_border_share = 0.15;
constexpr double extra_precision_share = 0.3;

// Regions are rectangles of the cells of a grid.
constexpr int region_grid = 16;
struct RegionShape {
  int columns;
  int rows;
};
constexpr std::array<RegionShape, 4> region_shapes{{{4, 4}, {6, 6}, {region_grid, 2}, {2, region_grid}}};
// The filter clears what its sources see from nearly the same direction, however well it matches.
constexpr double min_ray_angle = 1.2 * degree;
constexpr double other_surface_share = 0.02;  // Depths that differ by more belong to different matches.

// Neighbouring probes fail together, so the allowance for sampling is wide, and a few probes decide nothing.
constexpr double probe_deviations = 3;
constexpr double spare_probes = 3;

constexpr double max_depth_bias = 0.004;  // These two are relative.
constexpr double max_depth_error = 0.005;
// What a window can resolve, in pixels of parallax for each pixel of its side. It adds to max_depth_error.
constexpr double parallax_error_per_window = 0.005;
constexpr double max_normal_bias = 10 * degree;
// Where normals are mostly noise, nearly half of them lean in any given direction.
constexpr double extra_leaning_share = 0.05;
constexpr double max_normal_error = 22 * degree;
// A normal is certain if the reference's and the one that the map's depths give are this close, and
// tilting the reference's raises its cost by this much.
constexpr double certain_normal_angle = 12 * degree;
constexpr double certain_normal_cost = 0.01;

class Share {
 public:
  void add(bool has_property) {
    ++all_;
    if (has_property) ++count_;
  }
  // `what` completes "12 of 20 probes".
  void judge(Finding& finding, double limit, const std::string& what) const {
    if (count_ == 0) return;
    const double used = count_ / (allowed_count(limit, all_, probe_deviations) + spare_probes);
    if (used <= finding.used) return;
    finding.used = used;
    finding.reason =
        fmt::format("{} of {} probes {}, expected at most {:.0f}%", count_, all_, what, 100 * limit);
  }

 private:
  int count_ = 0;
  int all_ = 0;
};

double angle_between(Vector a, Vector b) {
  return std::atan2(length(cross(a, b)), dot(a, b));
}

bool has_narrow_ray_angle(const Scene& scene, const Task& task, const Probe& probe) {
  const View& view = scene.views[task.reference];
  const Vector point = view.pose.to_world(probe.depth * view.camera.ray(probe.column, probe.row));
  return std::ranges::any_of(task.sources, [&](std::size_t source) {
    return angle_between(point - view.pose.centre(), point - scene.views[source].pose.centre()) <
           min_ray_angle;
  });
}

Finding test_regions(const Scene& scene, const MapView& map, std::span<const JudgedProbe> probes,
                     double limit) {
  const Camera& camera = map.camera;
  std::vector<JudgedProbe> counted;
  for (const JudgedProbe& one : probes) {
    if (one.probe.border == Border::none && (one.kept || !has_narrow_ray_angle(scene, map.task, one.probe)))
      counted.push_back(one);
  }
  Finding finding{.metric = "region_used"};
  const auto test_region = [&](int left, int top, int right, int bottom) {
    Share share;
    for (const auto& [probe, kept, worse] : counted) {
      if (probe.column >= left && probe.column < right && probe.row >= top && probe.row < bottom)
        share.add(worse || !kept);
    }
    share.judge(finding, limit,
                fmt::format("from ({}, {}) to ({}, {}) are cleared or match clearly worse than the reference",
                            left, top, right - 1, bottom - 1));
  };
  for (const auto [columns, rows] : region_shapes) {
    for (int y = 0; y + rows <= region_grid; ++y) {
      for (int x = 0; x + columns <= region_grid; ++x) {
        test_region(x * camera.width / region_grid, y * camera.height / region_grid,
                    (x + columns) * camera.width / region_grid, (y + rows) * camera.height / region_grid);
      }
    }
  }
  return finding;
}

// Half of a window there is the repeated edge, which bends the reference's plane. So only another surface
// counts, and the filter may clear a whole border.
Finding test_borders(const MapView& map, std::span<const JudgedProbe> probes, double limit) {
  constexpr std::array names{"borders", "top row", "bottom row", "left column", "right column"};
  std::array<Share, names.size()> shares;
  for (const auto& [probe, kept, worse] : probes) {
    if (probe.border == Border::none || !kept) continue;
    const bool lost =
        worse && std::abs(map.depth(probe.column, probe.row) / probe.depth - 1) > other_surface_share;
    shares.front().add(lost);
    shares.at(static_cast<std::size_t>(probe.border)).add(lost);
  }
  Finding finding{.metric = "border_used"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    shares.at(i).judge(finding, limit,
                       fmt::format("on the {} match clearly worse than the reference", names.at(i)));
  }
  return finding;
}

Finding test_depths(const Quality& quality, const MapView& map, std::span<const Probe> probes, double limit) {
  Share too_far;
  Share too_near;
  Share imprecise;
  for (const Probe& probe : probes) {
    const double error = map.depth(probe.column, probe.row) / probe.depth - 1;
    const double resolution = parallax_error_per_window * quality.window * probe.depth / map.parallax;
    too_far.add(error > std::max(max_depth_bias, resolution));
    too_near.add(-error > std::max(max_depth_bias, resolution));
    imprecise.add(std::abs(error) > max_depth_error + resolution);
  }
  Finding finding{.metric = "depth_used"};
  too_far.judge(finding, limit,
                fmt::format("are over {:g}% farther than the reference's depth", 100 * max_depth_bias));
  too_near.judge(finding, limit,
                 fmt::format("are over {:g}% nearer than the reference's depth", 100 * max_depth_bias));
  imprecise.judge(finding, limit,
                  fmt::format("are over {:g}% from the reference's depth", 100 * max_depth_error));
  return finding;
}

// The normal of the surface through the map's depths round a probe, if the filter kept them.
std::optional<Vector> normal_of_depths(const MapView& map, const Probe& probe, int radius) {
  const auto point = [&](int dx, int dy) {
    const int column = std::clamp(probe.column + dx, 0, map.camera.width - 1);
    const int row = std::clamp(probe.row + dy, 0, map.camera.height - 1);
    return map.depth(column, row) * map.camera.ray(column, row);
  };
  const std::array points{point(0, radius), point(0, -radius), point(radius, 0), point(-radius, 0)};
  if (std::ranges::min(points, {}, &Vector::z).z == 0) return std::nullopt;
  return normalised(cross(points[0] - points[1], points[2] - points[3]));
}

// How far `to` is turned from `from` about `axis`, in radians.
double turn_about(Vector axis, Vector from, Vector to) {
  return std::atan2(dot(cross(from, to), axis), dot(from, to));
}

// A window says little about its normal, so single normals are noisy. But they must not all lean one way from
// the surface that the map's own depths describe, and must be near it where the reference confirms it.
Finding test_normals(const Quality& quality, const MapView& map, std::span<const Probe> probes,
                     double limit) {
  constexpr int directions = 8;
  std::array<Share, directions> leaning;
  Share imprecise;
  for (const Probe& probe : probes) {
    const std::optional<Vector> of_depths = normal_of_depths(map, probe, quality.window / 2);
    if (!of_depths) continue;
    const Vector normal = map.normal(probe.column, probe.row);
    for (int i = 0; i < directions; ++i) {
      const double heading = 2 * std::numbers::pi * i / directions;
      const Vector axis{std::cos(heading), std::sin(heading), 0};
      leaning.at(i).add(turn_about(axis, *of_depths, normal) > max_normal_bias);
    }
    const bool certain = angle_between(*of_depths, probe.normal) < certain_normal_angle &&
                         probe.tilted_cost > probe.cost + certain_normal_cost;
    if (certain) imprecise.add(angle_between(*of_depths + probe.normal, normal) > max_normal_error);
  }
  Finding finding{.metric = "normal_used"};
  for (const Share& share : leaning) {
    share.judge(finding, limit + extra_leaning_share,
                fmt::format("have normals that lean one way from the depths' slope by over {:.0f} degrees",
                            max_normal_bias / degree));
  }
  imprecise.judge(finding, limit,
                  fmt::format("have normals over {:.0f} degrees from the reference's and the depths' slope",
                              max_normal_error / degree));
  return finding;
}

}  // namespace

std::vector<Finding> test_probes(const Scene& scene, const Quality& quality, const MapView& map,
                                 std::span<const JudgedProbe> probes, WorseShares limits) {
  // Where the map has found the reference's surface, what remains is its precision.
  std::vector<Probe> matched;
  for (const auto& [probe, kept, worse] : probes) {
    if (kept && !worse && probe.border == Border::none) matched.push_back(probe);
  }
  return {test_regions(scene, map, probes, limits.in_all + extra_region_share),
          test_borders(map, probes, limits.in_all + extra_border_share),
          test_depths(quality, map, matched, limits.from_edges + extra_precision_share),
          test_normals(quality, map, matched, limits.from_edges + extra_precision_share)};
}

}  // namespace stereo
