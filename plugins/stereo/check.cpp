// Judges depth maps by their quality.
#include "plugins/stereo/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plugins/common/spread.hpp"
#include "plugins/stereo/cost_definition.hpp"

namespace stereo {
namespace {

// The same for every variant. docs/stereo.md gives the shares that sound and faulty maps reach. A probe
// counts only where the reference's match is good, and clearly better than at any other depth: elsewhere an
// exhaustive search finds chance matches that a sound map is right to ignore.
constexpr double matchable_cost = 0.2;
constexpr double min_cost_margin = 0.15;
// A plane is clearly worse above this factor times the reference's cost, plus this allowance.
constexpr double worse_factor = 1.75;
constexpr double worse_allowance = 0.03;
constexpr double max_worse_share = 0.2;
constexpr double min_coverage = 0.9;
constexpr int min_matchable_probes = 20;
constexpr double sparse_match_share = 0.07;  // Below it, many of the reference's own matches are chance.
constexpr std::size_t agreement_probes = 20011;
constexpr double max_disagreeing_share = 0.001;

// Allowances for single precision: on the depth range, a normal's squared length and the reprojection error.
constexpr double min_depth_factor = 0.999;
constexpr double max_depth_factor = 1.001;
constexpr double normal_tolerance = 1e-3;
constexpr double reprojection_factor = 1.01;
constexpr float accuracy_tolerance = 0.01F;  // Of the true depth.

struct ProbeCounts {
  int probes = 0;
  int matchable = 0;  // Of the probes: those where the reference's match counts.
  int kept = 0;       // Of those: the ones that the filter kept.
  int worse = 0;      // Of those: the ones whose plane is clearly worse than the reference's.
  std::string example;

  void add(const ProbeCounts& other) {
    probes += other.probes;
    matchable += other.matchable;
    kept += other.kept;
    worse += other.worse;
    if (other.worse > 0) example = other.example;
  }

  // A probe that the filter cleared is worse too, or filtering would hide a poor map.
  [[nodiscard]] double worse_share() const {
    if (matchable == 0) return 0;
    const int cleared = matchable - kept;
    return static_cast<double>(worse + cleared) / matchable;
  }
  [[nodiscard]] double coverage() const {
    if (matchable == 0) return 1;
    return static_cast<double>(kept) / matchable;
  }
};

// Every pixel must at least be a plane in range that faces the camera, or be filtered out.
void require_planes(const Workload& workload, std::size_t index, std::span<const float> depths,
                    std::span<const float> normals) {
  const Task& task = workload.scene.tasks[index];
  const View& view = workload.scene.views[task.reference];
  for (int row = 0; row < view.camera.height; ++row) {
    for (int column = 0; column < view.camera.width; ++column) {
      const std::size_t i = static_cast<std::size_t>(row) * view.camera.width + column;
      const Vector normal{normals[i], normals[i + depths.size()], normals[i + 2 * depths.size()]};
      if (workload.quality.filters(task) && depths[i] == 0 && dot(normal, normal) == 0) continue;
      if (depths[i] < min_depth_factor * task.depth_min || depths[i] > max_depth_factor * task.depth_max) {
        throw tune::Wrong(fmt::format("depths of {} at ({}, {}): got {}, expected {:.4g} to {:.4g}",
                                      view.name, column, row, depths[i], task.depth_min, task.depth_max));
      }
      if (std::abs(dot(normal, normal) - 1) > normal_tolerance ||
          dot(normal, view.camera.ray(column, row)) >= 0) {
        throw tune::Wrong(
            fmt::format("normals of {} at ({}, {}): got ({:.3g}, {:.3g}, {:.3g}), expected a unit vector "
                        "that faces the camera",
                        view.name, column, row, normal.x, normal.y, normal.z));
      }
    }
  }
}

// Whether a depth at a pixel agrees with two of the sources' photometric maps, or with the only one.
bool agrees(const Workload& workload, const Task& task, const tune::Outputs& outputs, std::size_t pixel,
            double depth) {
  const std::vector<View>& views = workload.scene.views;
  const auto agreeing = std::ranges::count_if(task.sources, [&](std::size_t source) {
    const std::span<const float> map =
        outputs[workload.depths[workload.photometric_task(source).value_or(0)]];
    return reprojection_distance(views[task.reference], pixel, depth, views[source], map) <=
           reprojection_factor * consistent_reprojection;
  });
  return agreeing >= std::min<std::ptrdiff_t>(2, std::ssize(task.sources));
}

// A few of the pixels that the geometric filter kept may disagree, since rounding can pick a neighbouring
// depth.
void require_agreement(const Workload& workload, std::size_t index, const tune::Outputs& outputs) {
  const Task& task = workload.scene.tasks[index];
  const View& view = workload.scene.views[task.reference];
  const std::span<const float> depths = outputs[workload.depths[index]];
  double kept = 0;
  double disagreeing = 0;
  for (const std::size_t i : common::spread_over(depths.size(), agreement_probes)) {
    if (!(depths[i] > 0)) continue;
    ++kept;
    if (!agrees(workload, task, outputs, i, depths[i])) ++disagreeing;
  }
  if (disagreeing > 1 + max_disagreeing_share * kept)
    throw tune::Wrong(
        fmt::format("geometric depths of {}: {} of {} kept pixels disagree with the sources' maps", view.name,
                    disagreeing, kept));
}

void judge(const Workload& workload, const tune::Outputs& outputs, const Probe& probe, ProbeCounts& counts) {
  ++counts.probes;
  if (probe.cost > matchable_cost || probe.second_best_cost <= probe.cost + min_cost_margin) return;
  const std::span<const float> depths = outputs[workload.depths[probe.task]];
  const std::span<const float> normals = outputs[workload.normals[probe.task]];
  const Task& task = workload.scene.tasks[probe.task];
  const Camera& camera = workload.scene.views[task.reference].camera;
  const std::size_t i = static_cast<std::size_t>(probe.row) * camera.width + probe.column;
  // Where the sources' maps contradict the reference, the geometric pass is right to differ from it.
  if (task.geometric && !agrees(workload, task, outputs, i, probe.depth)) return;
  ++counts.matchable;
  if (depths[i] == 0) return;
  ++counts.kept;
  const double cost = plane_cost(workload.scene, workload.quality, probe, depths[i],
                                 {normals[i], normals[i + depths.size()], normals[i + 2 * depths.size()]});
  if (cost <= worse_factor * probe.cost + worse_allowance) return;
  ++counts.worse;
  if (counts.worse > 1) return;
  counts.example =
      fmt::format("at ({}, {}) got depth {:.4g} with cost {:.2f}, expected {:.4g} with cost {:.2f}",
                  probe.column, probe.row, depths[i], cost, probe.depth, probe.cost);
}

// Two standard deviations of a share that is estimated from `count` probes.
double sampling_error(double share, int count) {
  return 2 * std::sqrt(share * (1 - share) / std::max(count, 1));
}

void require_quality(const std::string& name, const ProbeCounts& counts) {
  std::string caveat;
  if (counts.matchable < sparse_match_share * counts.probes) {
    caveat = fmt::format(
        "; the reference matches only {} of {} probes, so the sources may show too little of this view",
        counts.matchable, counts.probes);
  }
  if (counts.coverage() < min_coverage - sampling_error(min_coverage, counts.matchable)) {
    throw tune::Wrong(
        fmt::format("depths of {}: the filter kept {:.0f}% of the probes that the reference can match, "
                    "expected at least {:.0f}%{}",
                    name, 100 * counts.coverage(), 100 * min_coverage, caveat));
  }
  if (counts.worse_share() > max_worse_share + sampling_error(max_worse_share, counts.matchable)) {
    throw tune::Wrong(fmt::format(
        "depths of {}: {:.0f}% of {} probes match clearly worse than the reference, expected at "
        "most {:.0f}%; {}{}",
        name, 100 * counts.worse_share(), counts.matchable, 100 * max_worse_share, counts.example, caveat));
  }
}

}  // namespace

void check_maps(const Workload& workload, tune::Outputs& outputs, std::span<const Probe> probes) {
  const Scene& scene = workload.scene;
  for (std::size_t task = 0; task < scene.tasks.size(); ++task) {
    require_planes(workload, task, outputs[workload.depths[task]], outputs[workload.normals[task]]);
    if (scene.tasks[task].geometric && workload.quality.filter) require_agreement(workload, task, outputs);
  }
  std::vector<ProbeCounts> by_task(scene.tasks.size());
  for (const Probe& probe : probes) judge(workload, outputs, probe, by_task[probe.task]);
  ProbeCounts all;
  for (const ProbeCounts& counts : by_task) all.add(counts);
  if (all.matchable < min_matchable_probes) {
    throw tune::BadInput(fmt::format(
        "the reference can match only {} of {} probes, too few to judge a depth map by; check the poses and "
        "the depth range, or choose other views",
        all.matchable, probes.size()));
  }
  outputs.metric("worse_share", all.worse_share());
  if (workload.quality.filter) outputs.metric("coverage", all.coverage());
  Accuracy accuracy;
  for (std::size_t task = 0; task < scene.tasks.size(); ++task)
    accuracy.add(scene.tasks[task].truth, scene.views[scene.tasks[task].reference].camera,
                 outputs[workload.depths[task]]);
  accuracy.report(outputs);
  for (std::size_t task = 0; task < by_task.size(); ++task) {
    require_quality(scene.views[scene.tasks[task].reference].name, by_task[task]);
  }
  require_quality("all views", all);
}

void Accuracy::add(const DepthMap& truth, const Camera& camera, std::span<const float> depths) {
  if (truth.values.empty()) return;
  for (int row = 0; row < camera.height; ++row) {
    for (int column = 0; column < camera.width; ++column) {
      const float expected = truth.at(static_cast<int>((column + 0.5) * truth.width / camera.width),
                                      static_cast<int>((row + 0.5) * truth.height / camera.height));
      const float got = depths[static_cast<std::size_t>(row) * camera.width + column];
      if (expected == 0) continue;
      known_ += 1;
      if (got > 0) kept_ += 1;
      if (std::abs(got - expected) <= accuracy_tolerance * expected) right_ += 1;
    }
  }
}

void Accuracy::report(const tune::Stage& stage) const {
  if (known_ == 0) return;
  stage.metric("accuracy", right_ / known_);
  if (kept_ == known_) return;
  stage.metric("kept", kept_ / known_);
  if (kept_ > 0) stage.metric("accuracy_of_kept", right_ / kept_);
}

}  // namespace stereo
