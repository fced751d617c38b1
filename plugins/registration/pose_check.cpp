// Judges the poses of ICP, iteration by iteration.
//
// A pose that is near the reference's passes. But where two targets are equally near a point, either is a
// right match, and two sound runs can part for good. So any other pose is judged against the launch's own
// previous one: it must be the best fit to some choice of nearest targets. If each match pulls on its point
// like a spring, the forces and torques on the best fit cancel. Each is a sum with one term for each point,
// so the choices give it a range, which must include 0. Without ties, that range is a single number.
#include "plugins/registration/pose_check.hpp"

#include <fmt/core.h>
#include <tune/stage.hpp>

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <optional>

#include "base/parallel.hpp"
#include "plugins/registration/fit.hpp"
#include "plugins/registration/kd_tree.hpp"

namespace registration {
namespace {

// These two are shares of the cloud's radius.
constexpr double reference_tolerance = 2e-4;
constexpr double fit_tolerance = 1e-5;
constexpr double rotation_tolerance = 1e-5;  // For each element of R R' - I.

// A search rounds a moved point to single precision, and then its distances. Each is twice the worst case.
constexpr double position_rounding = 4 * 0x1p-24;
constexpr double distance_rounding = 16 * 0x1p-24;
constexpr double least_distance = 1e-18;  // Single precision cannot square a smaller one.
constexpr std::size_t max_listed_ties = 32;
constexpr std::size_t target_leaf_size = 10;
constexpr int sources_per_task = 4096;

using PoseMatrix = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;
using Eigen::Vector3d;

// Lengths that a match contributes to a fit: its force, its torque, and by how much the fit lengthened it.
using Terms = Eigen::Array<double, 7, 1>;
constexpr int lengthening_term = 6;

// Of the sums of the terms over some points, and of the number of matches, under all choices of matches.
struct Ranges {
  Terms low = Terms::Zero();
  Terms high = Terms::Zero();
  int least_matches = 0;
  int most_matches = 0;

  void add(const Ranges& other) {
    low += other.low;
    high += other.high;
    least_matches += other.least_matches;
    most_matches += other.most_matches;
  }
};

Vector3d coordinates_of(const Clouds& clouds, int cloud, std::size_t index) {
  return {clouds.row(cloud, 0)[index], clouds.row(cloud, 1)[index], clouds.row(cloud, 2)[index]};
}

bool is_rigid(const PoseMatrix& pose) {
  const Eigen::Matrix3d rotation = pose.leftCols<3>();
  const Eigen::Matrix3d error = rotation * rotation.transpose() - Eigen::Matrix3d::Identity();
  return (error.array().abs() <= rotation_tolerance).all() && rotation.determinant() > 0;
}

class PairJudge {
 public:
  PairJudge(const CloudPairs& pairs, int cloud) : pairs_(pairs), cloud_(cloud) {
    const int points = pairs.sources.points;
    for (int i = 0; i < points; ++i) centroid_ += coordinates_of(pairs.sources, cloud, i) / points;
    for (int i = 0; i < points; ++i) {
      const Vector3d offset = coordinates_of(pairs.sources, cloud, i) - centroid_;
      covariance_ += offset * offset.transpose() / points;
    }
    // All points may be the same, and then the spacing of single precision stands in.
    radius_ = std::max({std::sqrt(covariance_.trace()), 0x1p-24 * centroid_.norm(), least_distance});
  }

  // The root mean square distance between the points under two poses, as a share of the radius.
  [[nodiscard]] double apart(const PoseMatrix& a, const PoseMatrix& b) const {
    const PoseMatrix difference = a - b;
    const Eigen::Matrix3d linear = difference.leftCols<3>();
    const double turned = std::abs((linear * covariance_ * linear.transpose()).trace());
    return std::sqrt(turned + (difference * centroid_.homogeneous()).squaredNorm()) / radius_;
  }

  // How far `after` is from a best fit to the matches at `before`, as a share of the radius.
  [[nodiscard]] double misfit(const PoseMatrix& before, const PoseMatrix& after) {
    if (!tree_) tree_.emplace(pairs_.targets, cloud_, target_leaf_size);
    const KdTree<double>& tree = *tree_;
    const int points = pairs_.sources.points;
    std::vector<Ranges> parts(common::ceil_div(points, sources_per_task));
    tune::parallel_for(parts.size(), [&](std::size_t task) {
      const int first = static_cast<int>(task) * sources_per_task;
      for (int i = first; i < std::min(points, first + sources_per_task); ++i)
        parts[task].add(ranges_of(tree, i, before, after));
    });
    Ranges all;
    for (const Ranges& part : parts) all.add(part);
    // With too few matches, the pose stays.
    double least = HUGE_VAL;
    if (all.least_matches < min_matches) least = apart(before, after);
    if (all.most_matches < min_matches || !all.low.allFinite() || !all.high.allFinite()) return least;
    all.high[lengthening_term] = 0;  // A fit may shorten the matches by any amount.
    const double imbalance = std::max({all.low.maxCoeff(), -all.high.minCoeff(), 0.0});
    return std::min(least, imbalance / all.most_matches / radius_);
  }

 private:
  // Over the targets that a search may give for one source point.
  [[nodiscard]] Ranges ranges_of(const KdTree<double>& tree, int index, const PoseMatrix& before,
                                 const PoseMatrix& after) const {
    const Vector3d source = coordinates_of(pairs_.sources, cloud_, index);
    const Vector3d query = before * source.homogeneous();
    const Vector3d fitted = after * source.homogeneous();
    const Vector3d lever = after.leftCols<3>() * (source - centroid_) / radius_;
    const auto terms_of = [&](const Vector3d& target) {
      const Vector3d force = target - fitted;
      Terms terms;
      terms << force, lever.cross(force), (force.squaredNorm() - (target - query).squaredNorm()) / radius_;
      return terms;
    };

    std::array<std::uint32_t, max_listed_ties> nearest{};
    std::array<double, max_listed_ties> squares{};
    const auto list = [&](std::size_t count) {
      count = std::min<std::size_t>(count, pairs_.targets.points);
      tree.find({query.x(), query.y(), query.z()}, count, nearest.data(), squares.data());
      return count;
    };
    std::size_t listed = list(2);
    const double distance = std::sqrt(squares[0]);
    const double rounding = position_rounding * query.norm() + distance_rounding * distance + least_distance;
    const double max_distance = std::sqrt(double{pairs_.max_squared_distance});
    if (distance - rounding > max_distance) return {};
    const double reach = distance + rounding;
    if (squares[listed - 1] <= reach * reach) listed = list(max_listed_ties);

    const Terms first = terms_of(coordinates_of(pairs_.targets, cloud_, nearest[0]));
    Ranges ranges{.low = first, .high = first, .least_matches = 1, .most_matches = 1};
    const auto include = [&](const Terms& terms) {
      ranges.low = ranges.low.min(terms);
      ranges.high = ranges.high.max(terms);
    };
    for (std::size_t i = 1; i < listed && squares[i] <= reach * reach; ++i)
      include(terms_of(coordinates_of(pairs_.targets, cloud_, nearest[i])));
    // More targets tie than are listed. The terms are linear in the target, so a cube's corners bound them.
    if (listed == max_listed_ties && squares.back() <= reach * reach) {
      const Eigen::AlignedBox3d cube(query - Vector3d::Constant(reach), query + Vector3d::Constant(reach));
      for (int corner = 0; corner < 8; ++corner)
        include(terms_of(cube.corner(static_cast<Eigen::AlignedBox3d::CornerType>(corner))));
    }
    // Rounding decides whether the match is near enough to count.
    if (reach + rounding > max_distance) {
      include(Terms::Zero());
      ranges.least_matches = 0;
    }
    return ranges;
  }

  const CloudPairs& pairs_;
  int cloud_;
  Vector3d centroid_ = Vector3d::Zero();  // These three are of the source.
  Eigen::Matrix3d covariance_ = Eigen::Matrix3d::Zero();
  double radius_ = 0;
  std::optional<KdTree<double>> tree_;  // Built when a pose first differs from the reference's.
};

// `poses` are the launch's, from before the first iteration to after the last.
PoseErrors check_pair(const CloudPairs& pairs, int cloud, std::span<const PoseMatrix> poses,
                      std::span<const double> reference) {
  if (poses.front() != PoseMatrix::Identity())
    throw tune::Wrong(fmt::format("the pose of cloud {} does not start as the identity", cloud));
  PairJudge judge(pairs, cloud);
  PoseErrors errors;
  for (std::size_t done = 1; done < poses.size(); ++done) {
    const PoseMatrix& pose = poses[done];
    if (!is_rigid(pose))
      throw tune::Wrong(
          fmt::format("the pose of cloud {} is no rigid motion after iteration {}", cloud, done));
    const double previous_error = errors.from_reference;
    errors.from_reference = judge.apart(pose, PoseMatrix(&reference[(done - 1) * pose_size]));
    if (errors.from_reference <= reference_tolerance) continue;
    const bool was_judged =
        previous_error > reference_tolerance && pose == poses[done - 1] && pose == poses[done - 2];
    if (was_judged) continue;
    const double misfit = judge.misfit(poses[done - 1], pose);
    if (!(misfit <= fit_tolerance)) {
      throw tune::Wrong(
          fmt::format("the pose of cloud {} is off by {:.2g} of the cloud's radius after iteration {}, and "
                      "no choice among "
                      "equally near targets explains it",
                      cloud, errors.from_reference, done));
    }
    errors.limit_used = std::max(errors.limit_used, misfit / fit_tolerance);
  }
  return errors;
}

}  // namespace

PoseErrors check_poses(const CloudPairs& pairs, std::span<const double> path, std::span<const double> poses,
                       std::span<const double> reference) {
  const std::size_t iterations = path.size() / poses.size();
  std::vector<PoseErrors> errors(pairs.sources.count);
  tune::parallel_for(errors.size(), [&](std::size_t cloud) {
    std::vector<PoseMatrix> own;
    own.reserve(iterations + 1);
    for (std::size_t iteration = 0; iteration < iterations; ++iteration)
      own.emplace_back(&path[iteration * poses.size() + cloud * pose_size]);
    own.emplace_back(&poses[cloud * pose_size]);
    errors[cloud] =
        check_pair(pairs, static_cast<int>(cloud), own, reference.subspan(cloud * iterations * pose_size));
  });
  return {.from_reference = std::ranges::max(errors, {}, &PoseErrors::from_reference).from_reference,
          .limit_used = std::ranges::max(errors, {}, &PoseErrors::limit_used).limit_used};
}

}  // namespace registration
