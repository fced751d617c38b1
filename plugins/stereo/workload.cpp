// Declares a scene's buffers and its check to the harness.
#include "plugins/stereo/workload.hpp"

#include "plugins/stereo/check.hpp"

namespace stereo {

std::optional<std::size_t> Workload::photometric_task(std::size_t view) const {
  for (std::size_t task = 0; task < scene.tasks.size(); ++task) {
    if (!scene.tasks[task].geometric && scene.tasks[task].reference == view) return task;
  }
  return std::nullopt;
}

SharedWorkload declare_workload(tune::Problem& problem, Scene scene, Quality quality) {
  auto workload = std::make_shared<Workload>(Workload{.scene = std::move(scene), .quality = quality});
  double bytes = 0;
  const auto earlier = [&](const std::string& name, std::vector<float>& values) {
    return values.empty() ? tune::Input<float>() : problem.input(name, std::move(values));
  };
  for (View& view : workload->scene.views) {
    workload->earlier_depths.push_back(earlier("photometric depths of " + view.name, view.earlier_depths));
    workload->earlier_normals.push_back(earlier("photometric normals of " + view.name, view.earlier_normals));
    workload->images.push_back(problem.input_image(view.name, view.image.values, view.image.width));
    bytes += static_cast<double>(view.camera.pixels());
  }
  for (const Task& task : workload->scene.tasks) {
    const View& view = workload->scene.views[task.reference];
    const std::string kind = task.geometric ? "geometric " : "";
    workload->depths.push_back(problem.output<float>(kind + "depths of " + view.name, view.camera.pixels()));
    workload->normals.push_back(
        problem.output<float>(kind + "normals of " + view.name, 3 * view.camera.pixels()));
    bytes += static_cast<double>(4 * sizeof(float) * view.camera.pixels());
  }
  // How many planes get scored depends on the images, so there is no fixed count of useful FLOPs.
  problem.work(0, bytes);
  problem.check([workload] { return search_probes(workload->scene, workload->quality); },
                [workload](tune::Outputs& outputs, std::span<const Probe> probes) {
                  check_maps(*workload, outputs, probes);
                });
  return workload;
}

}  // namespace stereo
