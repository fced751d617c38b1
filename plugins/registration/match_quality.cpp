// Compares the matches at a pose with those that remain when the pose is displaced.
//
// The share of matched points says little by itself: it is small for scans that hardly overlap, and it is 1
// for any two scans if max_distance is large. So points are counted as matched within a tolerance, and again
// with the scan moved by four tolerances in each of 14 directions. Surfaces that lie on each other keep about
// a quarter of their matches, and surfaces that merely cross or touch keep about half or more. The scans'
// noise and spacing are unknown, so a range of tolerances is tried.
#include "plugins/registration/match_quality.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "plugins/registration/fit.hpp"
#include "plugins/registration/kd_tree.hpp"
#include "plugins/registration/plane_match.hpp"

namespace registration {
namespace {

constexpr std::size_t sampled_points = 1500;
constexpr std::size_t points_for_planes = 30'000;
constexpr double widest_tolerance = 0.16;  // Of the smaller scan's radius. Each further one is half as wide.
constexpr int tolerances = 8;
constexpr double displacement_in_tolerances = 4;
constexpr double min_gain_over_chance = 2.5;
constexpr double min_surplus_share = 0.02;
// ICP can bring about so many points of any two scans within the widest tolerance.
constexpr int fitted_points = 8;
// In a firm match, no direction keeps more than this share of the matches.
constexpr double max_kept_share = 0.8;

// Towards the faces and the corners of a cube.
std::vector<Vector3> displacement_directions() {
  std::vector<Vector3> directions;
  constexpr double third = std::numbers::inv_sqrt3;
  for (const double sign : {-1.0, 1.0}) {
    directions.insert(directions.end(), {{sign, 0, 0}, {0, sign, 0}, {0, 0, sign}});
    for (const double y : {-third, third})
      directions.insert(directions.end(), {{sign * third, y, -third}, {sign * third, y, third}});
  }
  return directions;
}

double count_within(const std::vector<Vector3>& queries, const KdTree<double>& tree, double tolerance,
                    const Vector3& direction) {
  const double step = displacement_in_tolerances * tolerance;
  const auto is_matched = [&](Vector3 query) {
    for (std::size_t axis = 0; axis < 3; ++axis) query.at(axis) += step * direction.at(axis);
    std::uint32_t nearest = 0;
    double squared_distance = INFINITY;
    tree.find(query, 1, &nearest, &squared_distance);
    return squared_distance <= tolerance * tolerance;
  };
  return static_cast<double>(std::ranges::count_if(queries, is_matched));
}

MatchQuality judge_queries(const std::vector<Vector3>& queries, const Clouds& other, double widest) {
  const KdTree<double> tree(other, 0, 10);
  const std::vector<Vector3> directions = displacement_directions();
  const auto all = static_cast<double>(queries.size());
  MatchQuality quality = MatchQuality::none;
  for (int level = 0; level < tolerances; ++level) {
    const double tolerance = std::ldexp(widest, -level);
    const double matched = count_within(queries, tree, tolerance, {});
    if (matched < min_surplus_share * all) break;
    double chance = 0;
    double most_kept = 0;
    for (const Vector3& direction : directions) {
      const double kept = count_within(queries, tree, tolerance, direction);
      chance += kept / static_cast<double>(directions.size());
      most_kept = std::max(most_kept, kept);
    }
    // What the fit itself and two standard deviations of the count could add.
    const double fitted = std::max(min_matches, fitted_points - level);
    const double luck = std::min(fitted, all) + 2 * std::sqrt(chance);
    if (matched < min_gain_over_chance * chance + std::max(luck, min_surplus_share * all)) continue;
    if (matched >= all / 2 && most_kept <= max_kept_share * matched) return MatchQuality::firm;
    quality = MatchQuality::partial;
  }
  return quality;
}

}  // namespace

MatchQuality judge_match(const Clouds& sources, const Clouds& targets, std::span<const double> pose,
                         double max_distance) {
  std::vector<Vector3> source_sample = sample_of(sources, sampled_points);
  std::vector<Vector3> target_sample = sample_of(targets, sampled_points);
  const double radius = std::min(radius_of(source_sample), radius_of(target_sample));
  double widest = max_distance;
  if (radius > 0) widest = std::min(widest, widest_tolerance * radius);

  for (Vector3& point : source_sample) point = moved_by(pose, point);
  MatchQuality quality = judge_queries(source_sample, targets, widest);
  if (quality != MatchQuality::firm) {
    // The target may be a small part of the source.
    for (Vector3& point : target_sample) point = moved_back_by(pose, point);
    quality = std::max(quality, judge_queries(target_sample, sources, widest));
  }
  if (quality == MatchQuality::none) return quality;

  std::vector<Vector3> moved = sample_of(sources, points_for_planes);
  for (Vector3& point : moved) point = moved_by(pose, point);
  const PlaneMatch planes = judge_planes(moved, sample_of(targets, points_for_planes), widest);
  // A firm match may have an object that only one scan shows.
  const int tolerated_scans = quality == MatchQuality::firm ? 1 : 0;
  if (planes.contradicting_scans > tolerated_scans) return MatchQuality::planes_only;
  return planes.slides ? MatchQuality::partial : quality;
}

}  // namespace registration
