// Nearest neighbours, edge features and ICP on batches of point clouds.
#include <tune/plugin.hpp>

#include "base/error.hpp"
#include "plugins/common/input.hpp"
#include "plugins/registration/cpu/variants.hpp"
#include "plugins/registration/cuda/variants.hpp"
#include "plugins/registration/reference.hpp"
#include "plugins/registration/settings.hpp"

namespace registration {
namespace {

void add_variants(tune::Problem& problem, const Workload& workload) {
#ifdef TUNE_WITH_CUDA
  add_cuda_variants(problem, workload);
#endif
  add_cpu_variants(problem, workload);
}

void open(tune::Problem& problem) {
  if (problem.for_job() && problem.setting<std::filesystem::path>("target").empty())
    throw tune::BadInput("tune run aligns two scans: give --input SOURCE and --set target=TARGET");
  add_variants(problem,
               problem.for_job() ? Workload{read_task(problem), {}, {}, {}, {}, {}} : load_workload(problem));
}

// In the scans' own coordinates.
std::string pose_text(std::span<const double> pose, const std::array<double, 3>& origin) {
  std::string text;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double* row = &pose[4 * axis];
    text += fmt::format(
        "{} {} {} {}\n", row[0], row[1], row[2],
        row[3] + origin.at(axis) - (row[0] * origin[0] + row[1] * origin[1] + row[2] * origin[2]));
  }
  return text + "0 0 0 1\n";
}

void job(tune::Job& job) {
  job.claim_output(job.output());
  tune::Problem& part = job.begin_part();
  const Workload workload = load_workload(part);
  add_variants(part, workload);
  const std::span<const double> pose = job.execute_part()[workload.poses];
  const Overlap overlap = overlap_at(workload.as_sources(part.values(workload.sources).data()),
                                     workload.as_targets(part.values(workload.targets).data()), pose,
                                     workload.max_squared_distance);
  if (overlap.share * workload.points < 2.5)
    common::refuse("max_distance", "fewer than 3 points of the scans are within {:g} of each other; raise it",
                   std::sqrt(workload.max_squared_distance));
  job.metric("matched_share", overlap.share);
  job.metric("rmse", overlap.root_mean_square);
  job.write_file(job.output(), pose_text(pose, workload.origin));
}

}  // namespace
}  // namespace registration

TUNE_PLUGIN(.name = "registration", .summary = "nearest neighbours, edge features and ICP on point clouds",
            .describe = registration::describe, .open = registration::open, .job = registration::job,
            .is_bad_input = tune::is_input_error)
