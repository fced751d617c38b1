// The settings, and the clouds that they describe.
#include "plugins/registration/settings.hpp"

#include <Eigen/Geometry>

#include <numbers>
#include <numeric>

#include "base/random.hpp"

namespace registration {
namespace {

namespace fs = std::filesystem;
using common::refuse;

constexpr double max_numbers = 0x1p31;
constexpr double max_extent = 1e15;
constexpr double noticeable_rounding = 1e-3;  // Of max_distance.

// How a generated target differs from its source.
constexpr float target_rotation_radians = std::numbers::pi_v<float> / 18;
constexpr float max_target_shift = 0.05F;
constexpr float target_noise = 0.001F;

// Makes the task smaller for an awkward size or a family. ICP has no families: its distances are absolute,
// and among tied matches no one pose is the right one.
std::vector<float> generate_sources(tune::Problem& problem, Task& task) {
  const bool has_families = task.op != Op::icp;
  const bool large = has_families && problem.family("large values");
  const bool small = has_families && problem.family("small values");
  const bool repeated = has_families && problem.family("repeated values");
  const int awkward = problem.awkward_size(has_families ? 2 : 1);
  if (awkward > 0 || problem.in_family()) {
    // Odd, so that no tile divides them, but with enough points for any k.
    task.clouds = (task.clouds / 5) | 1;
    task.points = (task.points / 3 + 2 * max_neighbours) | 1;
    if (awkward == 2) task.points = task.k | 1;  // Every point is a neighbour, or all but one are.
    task.target_points = task.points;
  }
  std::vector<float> sources = problem.uniform(task.rows() * task.channels, -1.0F, 1.0F);
  for (float& value : sources) {
    if (large) value *= 0x1p20F;
    if (small) value *= 0x1p-20F;
    if (repeated) value = std::round(4 * value) / 4;  // Points coincide, and distances tie.
  }
  return sources;
}

// Each cloud rotated about a random axis, shifted, with noise added, and shuffled.
std::vector<float> moved_copies(const Task& task, const std::vector<float>& sources, std::uint64_t seed) {
  std::vector<float> targets(sources.size());
  const std::size_t n = task.points;
  for (std::size_t cloud = 0; std::cmp_less(cloud, task.clouds); ++cloud) {
    const tune::CounterRandom draws(seed, cloud);
    std::uint64_t drawn = 0;
    const auto vector = [&](float size) {
      Eigen::Vector3f v;
      for (float& part : v) part = size * (2 * draws.unit(drawn++) - 1);
      return v;
    };
    const Eigen::AngleAxisf rotation(target_rotation_radians, vector(1).normalized());
    const Eigen::Vector3f shift = vector(max_target_shift);
    std::vector<std::size_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t i = 1; i < n; ++i) std::swap(order[i], order[draws.bits(drawn++) % (i + 1)]);
    for (std::size_t i = 0; i < n; ++i) {
      const float* from = &sources[3 * n * cloud + order[i]];
      Eigen::Vector3f point = rotation * Eigen::Vector3f(from[0], from[n], from[2 * n]) + shift;
      // Three uniform terms are near enough normal.
      for (int term = 0; term < 3; ++term) point += vector(target_noise);
      for (int axis = 0; axis < 3; ++axis) targets[(3 * cloud + axis) * n + i] = point[axis];
    }
  }
  return targets;
}

// The median, which a few wild points cannot move.
std::array<double, 3> middle_of(const Scan& scan) {
  std::array<double, 3> middle{};
  std::vector<double> along(scan.points.size());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < along.size(); ++i) along[i] = scan.points[i].at(axis);
    std::ranges::nth_element(along, along.begin() + std::ssize(along) / 2);
    middle.at(axis) = along[along.size() / 2];
  }
  return middle;
}

std::vector<float> by_channel(const Scan& scan, const std::array<double, 3>& origin) {
  std::vector<float> values;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const auto& point : scan.points) {
      const double value = point.at(axis) - origin.at(axis);
      if (std::abs(value) > max_extent)
        refuse(scan.name, "a coordinate is {:g}, past the limit of {:g}", point.at(axis), max_extent);
      values.push_back(static_cast<float>(value));
    }
  }
  return values;
}

// Of the scan round its own median: a source that starts far from its target is moved there if need be.
void note_rounding(const tune::Stage& stage, const Scan& scan) {
  const double noticeable = noticeable_rounding * stage.setting<double>("max_distance");
  const Position middle = middle_of(scan);
  double largest = 0;
  for (const Position& point : scan.points) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double value = std::clamp(point.at(axis) - middle.at(axis), -max_extent, max_extent);
      largest = std::max(largest, std::abs(value - static_cast<float>(value)));
    }
  }
  if (largest > noticeable)
    stage.note(fmt::format("{}: the scan is so wide that single precision moves its points by up to {:.2g}",
                           scan.name, largest));
}

Scan load_scan(const tune::Stage& stage, const fs::path& path) {
  Scan scan = read_scan(path);
  for (const std::string& note : scan.notes) stage.note(note);
  note_rounding(stage, scan);
  return scan;
}

void require_sizes(const Task& task) {
  if (task.k > task.points) refuse("k", "it is {}, but a cloud has only {} points", task.k, task.points);
  if (static_cast<double>(task.rows()) * std::max(task.channels, task.k) >= max_numbers)
    refuse("the settings", "clouds x points x the larger of channels and k must be under {}", max_numbers);
}

}  // namespace

void describe(tune::Settings& settings) {
  settings.input("A scan, in place of generated clouds: PLY, PCD, LAS, PTX, OBJ, OFF, XYZ, CSV or .npy");
  settings.add("target", fs::path(), "The scan that ICP aligns the input to");
  settings.add("op", "auto", "knn, edges, icp, or auto: icp if there is a target, else knn");
  settings.add("clouds", 8, "Generated clouds", 1, 65535);
  settings.add("points", 2048, "In a generated cloud", 3, max_scan_points);
  settings.add("channels", 3, "Of a generated point; ICP takes 3", 1, max_channels);
  settings.add("k", 20, "Neighbours of a point, itself included", 1, max_neighbours);
  settings.add("iterations", 50, "Of ICP", 1, 10'000);
  settings.add("max_distance", 1.0, "ICP matches no points that are farther apart; in the scans' unit", 1e-15,
               max_extent);
}

Task read_task(const tune::Stage& stage) {
  const bool has_input = !stage.setting<fs::path>("input").empty();
  const bool has_target = !stage.setting<fs::path>("target").empty();
  const std::size_t op = common::choice(stage, "op", {"knn", "edges", "icp", "auto"});
  Task task;
  constexpr std::size_t automatic = 3;
  if (op == automatic) {
    task.op = has_target ? Op::icp : Op::knn;
  } else {
    task.op = static_cast<Op>(op);
  }
  const bool icp = task.op == Op::icp;
  if (has_target != (icp && has_input))
    refuse("target",
           "ICP on scans needs both --input SOURCE and --set target=TARGET; knn and edges take no target");
  task.k = icp ? 1 : stage.setting<int>("k");
  task.iterations = stage.setting<int>("iterations");
  task.max_squared_distance = std::pow(stage.setting<float>("max_distance"), 2.0F);
  if (has_input) return task;
  task.clouds = stage.setting<int>("clouds");
  task.channels = stage.setting<int>("channels");
  task.points = stage.setting<int>("points");
  task.target_points = task.points;
  if (icp && task.channels != 3) refuse("channels", "ICP takes 3, not {}", task.channels);
  return task;
}

Scans read_scans(const tune::Stage& stage) {
  Scans scans{.source = load_scan(stage, stage.setting<fs::path>("input"))};
  if (read_task(stage).op == Op::icp) scans.target = load_scan(stage, stage.setting<fs::path>("target"));
  const auto& [source, target] = scans;
  if (!source.unit.empty() && !target.unit.empty() && source.unit != target.unit)
    refuse(source.name, "it is in {}, but {} is in {}; convert one of them", source.unit, target.name,
           target.unit);
  return scans;
}

Workload workload_of_scans(tune::Problem& problem, const Scans& scans, Start start) {
  Task task = read_task(problem);
  const bool icp = task.op == Op::icp;
  problem.input_file(problem.setting<fs::path>("input"));
  if (icp) problem.input_file(problem.setting<fs::path>("target"));
  const Scan& target = icp ? scans.target : scans.source;
  task.points = static_cast<int>(scans.source.points.size());
  task.target_points = static_cast<int>(target.points.size());
  task.target_origin = middle_of(target);
  task.source_origin = start == Start::centred ? middle_of(scans.source) : task.target_origin;
  require_sizes(task);
  return declare_workload(problem, task, by_channel(scans.source, task.source_origin),
                          by_channel(scans.target, task.target_origin));
}

Workload load_workload(tune::Problem& problem) {
  Task task = read_task(problem);
  if (!problem.setting<fs::path>("input").empty())
    return workload_of_scans(problem, read_scans(problem), Start::as_given);
  require_sizes(task);
  std::vector<float> sources = generate_sources(problem, task);
  std::vector<float> targets;
  if (task.op == Op::icp) targets = moved_copies(task, sources, problem.seed());
  return declare_workload(problem, task, std::move(sources), std::move(targets));
}

}  // namespace registration
