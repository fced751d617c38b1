// Trains a self-organizing map, with the samples in chunks.
#include <tune/plugin.hpp>

#include "base/error.hpp"
#include "plugins/som/cpu/variant.hpp"
#include "plugins/som/cuda/variants.hpp"
#include "plugins/som/job.hpp"
#include "plugins/som/settings.hpp"

namespace som {
namespace {

void add_variants(tune::Problem& problem, const Workload& workload) {
#ifdef TUNE_WITH_CUDA
  add_cuda_variants(problem, workload);
#endif
  add_cpu_variant(problem, workload);
}

void open(tune::Problem& problem) {
  add_variants(problem, problem.for_job() ? outline_of_job(problem) : load_workload(problem, false));
}

void job(tune::Job& job) {
  tune::Problem& part = job.begin_part();
  const Workload workload = load_workload(part, true);
  add_variants(part, workload);
  train_and_write(job, workload, part.values(workload.data));
}

}  // namespace
}  // namespace som

TUNE_PLUGIN(.name = "som", .summary = "batch training of a self-organizing map", .describe = som::describe,
            .open = som::open, .job = som::job, .is_bad_input = tune::is_input_error)
