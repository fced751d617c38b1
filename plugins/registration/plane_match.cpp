// Takes the large planes out of two aligned scans, and looks whether the rest matches where they overlap.
#include "plugins/registration/plane_match.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/random.hpp"
#include "plugins/common/spread.hpp"
#include "plugins/registration/kd_tree.hpp"

namespace registration {
namespace {

using Points = std::vector<Vector3>;

constexpr std::size_t plane_queries = 1500;
constexpr int plane_trials = 500;
constexpr std::size_t max_planes = 4;      // As in a corridor.
constexpr double plane_thickness = 0.25;   // Of the tolerance, to each side.
constexpr double min_plane_share = 0.15;   // Of the matches, for one plane.
constexpr double min_planar_share = 0.4;   // For all planes together.
constexpr double min_normal_volume = 0.3;  // Three normals that span as much fix the pose.
// Fewer points off the planes say nothing.
constexpr double min_telling_points = 20;
constexpr double min_telling_share = 0.03;
// Of the overlapping points off the planes. The others may be hidden from one scanner, or have moved.
constexpr double min_supporting_share = 0.4;
constexpr double min_reach = 0.5;  // Of the tolerance. ICP is less exact on a narrow overlap.
// Four in five points of a surface lie so near to another sample of it.
constexpr double reach_in_spacings = 1.5;

double dot_product(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Vector3 cross_product(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vector3 plus_multiple(const Vector3& a, double factor, const Vector3& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}

struct Plane {
  Vector3 normal{};
  double offset = 0;

  [[nodiscard]] double height_of(const Vector3& point) const { return dot_product(normal, point) - offset; }
  [[nodiscard]] bool holds(const Vector3& point, double thickness) const {
    return std::abs(height_of(point)) <= thickness;
  }
};

class PointSearch {
 public:
  explicit PointSearch(const Points& points) {
    if (points.empty()) return;
    std::vector<float> values;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const Vector3& point : points) values.push_back(static_cast<float>(point.at(axis)));
    }
    tree_.emplace(Clouds{values.data(), 1, 3, static_cast<int>(points.size())}, 0, 10);
  }

  // To the nearest point, or to the second nearest for a rank of 1. Infinite if there is none.
  [[nodiscard]] double distance(const Vector3& query, std::size_t rank = 0) const {
    std::array<std::uint32_t, 2> indices{};
    std::array<double, 2> squares{INFINITY, INFINITY};
    if (tree_) tree_->find(query, rank + 1, indices.data(), squares.data());
    return std::sqrt(squares.at(rank));
  }

 private:
  std::optional<KdTree<double>> tree_;
};

Points queries_of(const Points& points) {
  Points queries;
  for (const std::size_t i : common::spread_over(points.size(), plane_queries)) queries.push_back(points[i]);
  return queries;
}

// By RANSAC. Null if no three points span a plane.
std::optional<Plane> largest_plane(const Points& points, double thickness) {
  tune::Random random(1);
  std::optional<Plane> best;
  std::ptrdiff_t most = 0;
  for (int trial = 0; trial < plane_trials; ++trial) {
    const Vector3& corner = points[random.below(points.size())];
    const Vector3 one_side = plus_multiple(points[random.below(points.size())], -1, corner);
    const Vector3 other_side = plus_multiple(points[random.below(points.size())], -1, corner);
    const Vector3 across = cross_product(one_side, other_side);
    const double length = std::hypot(across[0], across[1], across[2]);
    if (length == 0) continue;
    const Vector3 normal = plus_multiple({}, 1 / length, across);
    const Plane plane{.normal = normal, .offset = dot_product(normal, corner)};
    const auto held =
        std::ranges::count_if(points, [&](const Vector3& p) { return plane.holds(p, thickness); });
    if (held <= most) continue;
    best = plane;
    most = held;
  }
  return best;
}

bool fix_the_pose(const std::vector<Plane>& planes) {
  for (std::size_t i = 2; i < planes.size(); ++i) {
    for (std::size_t j = 1; j < i; ++j) {
      const Vector3 across = cross_product(planes[i].normal, planes[j].normal);
      if (std::abs(dot_product(planes[0].normal, across)) >= min_normal_volume) return true;
    }
  }
  return false;
}

// The largest first. Empty unless they hold much of the matches and leave the scans free to slide.
std::vector<Plane> sliding_planes(Points matches, double thickness) {
  const auto all = static_cast<double>(matches.size());
  std::vector<Plane> planes;
  double planar = 0;
  while (planes.size() < max_planes && std::ssize(matches) >= static_cast<int>(min_telling_points)) {
    // The search is narrower, so that the surface lies well within what is taken out.
    const std::optional<Plane> plane = largest_plane(matches, thickness / 2);
    if (!plane) break;
    const auto held = static_cast<double>(
        std::erase_if(matches, [&](const Vector3& point) { return plane->holds(point, thickness); }));
    if (held < min_plane_share * all) break;
    planes.push_back(*plane);
    planar += held;
  }
  if (planar < min_planar_share * all || fix_the_pose(planes)) return {};
  return planes;
}

Points off_planes(Points points, const std::vector<Plane>& planes, double thickness) {
  for (const Plane& plane : planes)
    std::erase_if(points, [&](const Vector3& point) { return plane.holds(point, thickness); });
  return points;
}

double median_spacing(const Points& points, const PointSearch& search) {
  if (points.size() < 2) return 0;
  std::vector<double> spacings;
  for (const Vector3& point : queries_of(points)) spacings.push_back(search.distance(point, 1));
  std::ranges::nth_element(spacings, spacings.begin() + std::ssize(spacings) / 2);
  return spacings[spacings.size() / 2];
}

enum class Evidence : std::uint8_t { none, supports, contradicts };

// A point overlaps the other scan if that has seen the largest plane beneath it.
Evidence evidence_off_planes(const Points& scan, const Points& other, const std::vector<Plane>& planes,
                             double tolerance) {
  const double thickness = plane_thickness * tolerance;
  const Points other_rest = off_planes(other, planes, thickness);
  const PointSearch in_other(other);
  const PointSearch in_rest(other_rest);
  const double reach =
      std::max(min_reach * tolerance, reach_in_spacings * median_spacing(other_rest, in_rest));
  const Points queries = queries_of(scan);
  const Plane& largest = planes.front();
  double matched = 0;
  double unmatched = 0;
  for (const Vector3& point : off_planes(queries, planes, thickness)) {
    const Vector3 foot = plus_multiple(point, -largest.height_of(point), largest.normal);
    if (in_rest.distance(point) <= reach) {
      ++matched;
    } else if (in_other.distance(foot) <= tolerance) {
      ++unmatched;
    }
  }
  if (matched >= min_supporting_share * (matched + unmatched))
    return matched >= min_telling_points ? Evidence::supports : Evidence::none;
  const double telling =
      std::max(min_telling_points, min_telling_share * static_cast<double>(queries.size()));
  return unmatched >= telling ? Evidence::contradicts : Evidence::none;
}

Points matches_of(const Points& scan, const Points& other, double tolerance) {
  const PointSearch search(other);
  Points matches = queries_of(scan);
  std::erase_if(matches, [&](const Vector3& point) { return search.distance(point) > tolerance; });
  return matches;
}

}  // namespace

PlaneMatch judge_planes(const Points& source, const Points& target, double tolerance) {
  // Either scan may be a small part of the other.
  const Points forward = matches_of(source, target, tolerance);
  const Points backward = matches_of(target, source, tolerance);
  const std::vector<Plane> planes =
      sliding_planes(forward.size() >= backward.size() ? forward : backward, plane_thickness * tolerance);
  if (planes.empty()) return {};
  const std::array evidence{evidence_off_planes(source, target, planes, tolerance),
                            evidence_off_planes(target, source, planes, tolerance)};
  if (std::ranges::count(evidence, Evidence::supports) > 0) return {};
  return {.slides = true,
          .contradicting_scans = static_cast<int>(std::ranges::count(evidence, Evidence::contradicts))};
}

}  // namespace registration
