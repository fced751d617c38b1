// Declares the buffers, the work and the check.
#include "plugins/som/workload.hpp"

#include "plugins/som/check.hpp"
#include "plugins/som/scales.hpp"

namespace som {

Workload outline(Training training, Shape shape) {
  return {std::move(training), shape, false, {}, {}, {}, {}};
}

Workload declare_workload(tune::Problem& problem, Training training, Table data, std::vector<float> codebook,
                          bool is_job) {
  Workload workload = outline(std::move(training), {.samples = data.rows(), .features = data.columns});
  workload.is_job = is_job;
  const std::size_t recorded = workload.best_units_offset(workload.searches() - 1) + workload.samples;
  if (recorded > INT32_MAX)
    common::refuse("epochs", "times the samples, they may be {} in a search; tune on fewer", INT32_MAX);
  workload.offsets = remove_offsets(data.values, codebook, workload.features);
  workload.data = problem.streamable_input("data", std::move(data.values), "streamed");
  workload.codebook = problem.in_out("codebook", std::move(codebook));
  workload.best_units = problem.output<std::int32_t>("best_units", recorded);
  // No FLOPs: most are in 16 bits, which the machine's ceiling does not describe.
  const auto floats_per_search = static_cast<double>(workload.data.count + 2 * workload.codebook.count);
  problem.work(0, static_cast<double>(workload.searches() * sizeof(float)) * floats_per_search);
  if (!is_job) declare_check(problem, workload);
  return workload;
}

}  // namespace som
