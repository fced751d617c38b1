// Writes every view's depth and normal map, loading only the images of the views in flight.
#include "plugins/stereo/job.hpp"

#include "plugins/stereo/check.hpp"
#include "plugins/stereo/files/map_file.hpp"
#include "plugins/stereo/settings.hpp"

namespace stereo {
namespace {

void write_maps(const tune::Job& job, const Workload& workload, const tune::Outputs& outputs) {
  const std::filesystem::path folder = job.output() / "stereo";
  for (std::size_t task = 0; task < workload.scene.tasks.size(); ++task) {
    const View& view = workload.scene.views[workload.scene.tasks[task].reference];
    const int width = view.camera.width;
    const int height = view.camera.height;
    const std::span<const float> depths = outputs[workload.depths[task]];
    const std::string name = view.name + ".photometric";
    job.write_file(folder / "normal_maps" / (name + ".bin"),
                   encode_map(width, height, outputs[workload.normals[task]]));
    job.write_file(folder / "depth_maps" / (name + ".bin"), encode_map(width, height, depths));
    if (job.setting<bool>("pictures"))
      job.write_file(folder / "depth_pictures" / (name + ".png"), depth_picture(width, depths));
  }
}

}  // namespace

void write_all_maps(tune::Job& job, void (*add_variants)(tune::Problem&, const SharedWorkload&)) {
  Accuracy accuracy;
  std::size_t done = 0;
  const auto compute = [&](tune::Problem& part, Scene scene) {
    const SharedWorkload workload = declare_workload(part, std::move(scene), read_quality(job));
    add_variants(part, workload);
    const tune::Outputs outputs = job.execute_part();
    write_maps(job, *workload, outputs);
    accuracy.add(*workload, outputs);
    done += workload->scene.tasks.size();
  };
  if (const auto input = job.setting<std::filesystem::path>("input"); input.empty()) {
    tune::Problem& part = job.begin_part();
    compute(part, built_in_scene(part, SIZE_MAX));
  } else {
    const Workspace workspace(input, read_selection(job));
    for (const std::string& note : workspace.notes()) job.note(note);
    const std::span<const Task> tasks = workspace.tasks();
    while (done < tasks.size()) {
      job.progress(done, tasks.size());
      tune::Problem& part = job.begin_part();
      compute(part, workspace.load(tasks.subspan(
                        done, std::min(job.parameter<std::size_t>("views_in_flight"), tasks.size() - done))));
    }
  }
  job.metric("views", static_cast<double>(done));
  accuracy.report(job);
}

}  // namespace stereo
