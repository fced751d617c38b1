// Nearest neighbours, edge features and ICP on batches of point clouds.
#include <tune/plugin.hpp>

#include "base/error.hpp"
#include "plugins/registration/cpu/variants.hpp"
#include "plugins/registration/cuda/variants.hpp"
#include "plugins/registration/job.hpp"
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

void job(tune::Job& job) {
  align_scans(job, add_variants);
}

}  // namespace
}  // namespace registration

TUNE_PLUGIN(.name = "registration", .summary = "nearest neighbours, edge features and ICP on point clouds",
            .describe = registration::describe, .open = registration::open, .job = registration::job,
            .is_bad_input = tune::is_input_error)
