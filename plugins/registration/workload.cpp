// Declares the buffers, the work and the check.
#include "plugins/registration/workload.hpp"

#include "plugins/registration/check.hpp"
#include "plugins/registration/fit.hpp"
#include "plugins/registration/pose_check.hpp"
#include "plugins/registration/reference.hpp"

namespace registration {

Search Workload::search_for(const tune::Trial& trial, int first, int count) const {
  Search search{.queries = as_sources(trial[sources]).part(first, count),
                .targets = as_targets(trial[targets]).part(first, count),
                .k = k,
                .max_squared_distance = max_squared_distance};
  if (op != Op::icp) search.neighbours = trial[neighbours] + static_cast<std::size_t>(first) * points * k;
  return search;
}

float* Workload::edges_of(const tune::Trial& trial, int cloud) const {
  return trial[edges] + edges.count / clouds * cloud;
}

Workload declare_workload(tune::Problem& problem, const Task& task, std::vector<float> sources,
                          std::vector<float> targets) {
  Workload workload{task, problem.input("sources", std::move(sources)), {}, {}, {}, {}, {}};
  const bool icp = task.op == Op::icp;
  workload.targets = workload.sources;
  if (icp) workload.targets = problem.input("targets", std::move(targets));
  const Clouds from = task.as_sources(problem.values(workload.sources).data());
  const Clouds to = task.as_targets(problem.values(workload.targets).data());
  if (icp) {
    workload.poses = problem.output<double>("poses", static_cast<std::size_t>(task.clouds) * pose_size);
    workload.path = problem.output<double>("path", workload.poses.count * task.iterations);
    problem.check([=] { return reference_poses(from, to, task.iterations, task.max_squared_distance); },
                  [=](tune::Outputs& outputs, std::span<const double> expected) {
                    const PoseErrors errors = check_poses(
                        {.sources = from, .targets = to, .max_squared_distance = task.max_squared_distance},
                        outputs[workload.path], outputs[workload.poses], expected);
                    outputs.metric("pose_error", errors.from_reference);
                    outputs.metric("limit_used", errors.limit_used);
                  });
  } else {
    workload.neighbours = problem.output<std::int32_t>("neighbours", task.rows() * task.k);
    if (task.op == Op::edges)
      workload.edges = problem.output<float>("edges", 2 * workload.neighbours.count * task.channels);
    problem.check([=] { return reference_distances(from, task.k); },
                  [=](tune::Outputs& outputs, std::span<const float> expected) {
                    outputs.metric("limit_used",
                                   check_neighbours(from, task.k, outputs[workload.neighbours], expected));
                    if (task.op == Op::edges)
                      check_edges(from, task.k, outputs[workload.neighbours], outputs[workload.edges]);
                  });
  }
  // An index skips most distances, so only an exhaustive search has FLOPs to count.
  double flops = 0;
  if (task.channels != 3) flops = 3.0 * static_cast<double>(workload.sources.count) * task.points;
  std::size_t words = workload.sources.count + workload.neighbours.count + workload.edges.count;
  if (icp) words = task.iterations * (workload.sources.count + workload.targets.count);
  problem.work(flops, static_cast<double>(words * sizeof(float)));
  return workload;
}

}  // namespace registration
