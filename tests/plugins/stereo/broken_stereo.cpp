// The stereo plugin's CPU variant, sound and with faults that its check must catch. Every fault leaves
// finite values, so that the gate's scan for poison cannot do the check's work.
#include <tune/plugin.hpp>

#include <algorithm>

#include "plugins/stereo/cpu/steps.hpp"
#include "plugins/stereo/settings.hpp"

namespace stereo {
namespace {

struct FaultySteps {
  const CpuSteps& sound;
  const std::string& fault;

  void build_pyramid() const { sound.build_pyramid(); }

  void finish(const Batch& batch) const {
    const bool unchecked = batch.geometric && fault == "no_geometric_filter";
    Batch changed = batch;
    changed.filter = batch.filter && !unchecked;
    sound.finish(changed);
  }

  // Like COLMAP's, a launch that was to set the normals never ran: the memory keeps what it held.
  void initialise(const Batch& batch) const {
    sound.initialise(batch);
    const Level& level = sound.plan().levels[batch.first];
    for (int i = 0; fault == "normals_not_initialised" && i < level.image.width * level.image.height; ++i) {
      level.planes[i].per_column = level.planes[i].per_row = 1;
      level.costs[i] = 0;
    }
  }

  // Keeps half of the coarsest level's iterations, and none of the others.
  void iterate(const Batch& batch, int iteration) const {
    const bool coarsest = sound.plan().levels[batch.first].coarser == nullptr;
    if (fault != "skips_iterations" || (coarsest && iteration < 3)) sound.iterate(batch, iteration);
  }
};

void damage(const std::string& fault, const Task& task, std::span<float> depths, std::span<float> normals) {
  PixelRandom random(1, 2, 3);
  const std::size_t pixels = depths.size();
  for (std::size_t i = 0; i < pixels; ++i) {
    const bool second_half = i >= pixels / 2;
    if (fault == "noise")
      depths[i] = static_cast<float>(std::lerp(task.depth_min, task.depth_max, random.unit()));
    if (fault == "half_stale" && second_half) depths[i] = static_cast<float>(task.depth_max);
    if (fault == "depths_3_percent_off" && depths[i] > 0)
      depths[i] = std::min(1.03F * depths[i], static_cast<float>(task.depth_max));
    if (fault == "noise" || (fault == "half_stale" && second_half)) {
      normals[i] = normals[i + pixels] = 0;
      normals[i + 2 * pixels] = -1;
    }
    if (fault == "zeros" || (fault == "half_zeros" && second_half)) depths[i] = 0;
    if (fault == "zero_normals" || depths[i] == 0)
      normals[i] = normals[i + pixels] = normals[i + 2 * pixels] = 0;
  }
}

void open(tune::Problem& problem) {
  const SharedWorkload workload = declare_workload(problem, scene_for_tuning(problem), read_quality(problem));
  declare_cpu_variant(problem, *workload, "checkerboard")
      .parameter("fault",
                 {"none", "noise", "zeros", "half_zeros", "half_stale", "skips_iterations",
                  "normals_not_initialised", "zero_normals", "depths_3_percent_off", "no_geometric_filter"})
      .constraint(
          "threads == cores and tile_width == 64 and tile_height == 8 and schedule == 'dynamic' and "
          "views_in_flight == 1 and (geometric or fault != 'no_geometric_filter')")
      .prepare([workload](tune::Trial& setup) -> tune::Launch {
        return [workload, steps = CpuSteps(*workload, setup)](tune::Trial& trial) {
          const auto fault = trial.parameter<std::string>("fault");
          run_plan(steps.plan(), trial, FaultySteps{steps, fault});
          // Only the last view, which the check must not let the others outvote.
          const auto& depths = workload->depths.back();
          const auto& normals = workload->normals.back();
          damage(fault, workload->scene.tasks.back(), {trial[depths], depths.count},
                 {trial[normals], normals.count});
        };
      });
}

}  // namespace
}  // namespace stereo

TUNE_PLUGIN(.name = "broken_stereo", .summary = "stereo with planted faults", .describe = stereo::describe,
            .open = stereo::open)
