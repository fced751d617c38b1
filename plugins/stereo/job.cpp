// Writes every view's depth and normal maps, a few views at a time, and skips those that an earlier job left.
#include "plugins/stereo/job.hpp"

#include <algorithm>
#include <map>

#include "base/parallel.hpp"
#include "plugins/stereo/check.hpp"
#include "plugins/stereo/files/map_folder.hpp"
#include "plugins/stereo/passes.hpp"
#include "plugins/stereo/settings.hpp"

namespace stereo {
namespace {

// On a GPU a view takes less time than its files, which large parts decode once and write side by side.
constexpr std::size_t gpu_part_tasks = 16;
constexpr double max_part_bytes = 1 << 30;

using AddVariants = void (*)(tune::Problem&, const SharedWorkload&);

class MapJob {
 public:
  MapJob(tune::Job& job, AddVariants add_variants)
      : job_(job),
        add_variants_(add_variants),
        quality_(read_quality(job)),
        pictures_(job.setting<bool>("pictures")),
        folder_(job) {}

  void do_built_in_scene() {
    tune::Problem& part = job_.begin_part();
    Scene scene = built_in_scene(part, SIZE_MAX);
    count_views(scene.tasks);
    for (const Task& task : scene.tasks)
      claim(scene.views[task.reference].name, scene.views[task.reference].camera, task);
    compute(part, std::move(scene));
    accuracy_.report(job_);
  }

  void do_workspace(const Workspace& workspace) {
    for (const std::string& note : workspace.notes()) job_.note(note);
    std::vector<Task> tasks = workspace.with_passes(workspace.tasks());
    count_views(tasks);
    const std::size_t all = tasks.size();
    for (const Task& task : tasks)
      claim(workspace.name_of(task.reference), workspace.camera_of(task.reference), task);
    for (const Task& task : tasks) make_stamp(workspace, task);
    if (!job_.setting<bool>("overwrite"))
      std::erase_if(tasks, [&](const Task& task) { return reuse(workspace, task); });
    std::size_t done = all - tasks.size();
    if (done > 0)
      job_.note(
          fmt::format("{} of {} maps were already there, from the same images and settings; --set "
                      "overwrite=true makes them anew",
                      done, all));

    PartLimits limits{0, max_part_bytes, job_.parameter<std::size_t>("views_in_flight")};
    limits.tasks = job_.parameter<std::string>("backend") == "cuda" ? gpu_part_tasks : limits.views_in_flight;
    if (job_.memory_limit() > 0)
      limits.bytes = std::min(limits.bytes, 0.8 * static_cast<double>(job_.memory_limit()));
    for (const std::vector<Task>& some : cut_into_parts(
             tasks, limits, [&](std::size_t view) { return workspace.camera_of(view).pixels(); })) {
      job_.progress(done, all);
      tune::Problem& part = job_.begin_part();
      Scene scene = workspace.load(some);
      load_earlier_maps(scene);
      compute(part, std::move(scene));
      done += some.size();
    }
    accuracy_.report(job_);
  }

 private:
  void claim(const std::string& view, const Camera& camera, const Task& task) const {
    folder_.claim(map_name(view, task.geometric), camera, pictures_, job_.setting<bool>("overwrite"));
  }

  void count_views(const std::vector<Task>& tasks) const {
    job_.metric("views",
                static_cast<double>(std::ranges::count(tasks, quality_.geometric, &Task::geometric)));
  }

  // A geometric map also depends on all that the photometric ones before it do.
  void make_stamp(const Workspace& workspace, const Task& task) {
    std::string inputs = fmt::format("{} {} {} {}", quality_.window, quality_.iterations,
                                     quality_.filters(task), workspace.fingerprint(task));
    if (task.geometric) {
      inputs += stamps_[map_name(workspace.name_of(task.reference), false)];
      for (const std::size_t source : task.sources)
        inputs += stamps_[map_name(workspace.name_of(source), false)];
    }
    stamps_[map_name(workspace.name_of(task.reference), task.geometric)] =
        fmt::format("{:016x}", std::hash<std::string>()(inputs));
  }

  bool reuse(const Workspace& workspace, const Task& task) {
    const std::string name = map_name(workspace.name_of(task.reference), task.geometric);
    const Camera camera = workspace.camera_of(task.reference);
    if (!folder_.holds(name, camera, stamps_[name])) return false;
    const DepthMap truth = workspace.truth_of(task);
    if (truth.values.empty() && !pictures_) return true;
    const DepthMap depths = folder_.depths(name, camera);
    accuracy_.add(truth, camera, depths.values);
    if (pictures_) folder_.write_picture(name, camera, depths.values);
    return true;
  }

  // What the geometric tasks read and this part does not make.
  void load_earlier_maps(Scene& scene) const {
    tune::parallel_for(scene.views.size(), [&](std::size_t index) {
      bool read = false;
      bool started_from = false;
      for (const Task& task : scene.tasks) {
        if (!task.geometric && task.reference == index) return;
        started_from |= task.reference == index;
        read |= task.geometric && std::ranges::count(task.sources, index) > 0;
      }
      View& view = scene.views[index];
      if (read || started_from)
        view.earlier_depths = folder_.depths(map_name(view.name, false), view.camera).values;
      if (started_from) view.earlier_normals = folder_.normals(map_name(view.name, false), view.camera);
    });
  }

  void compute(tune::Problem& part, Scene scene) {
    const SharedWorkload workload = declare_workload(part, std::move(scene), quality_);
    add_variants_(part, workload);
    const tune::Outputs outputs = job_.execute_part();
    const std::vector<Task>& tasks = workload->scene.tasks;
    std::vector<std::function<void()>> writes;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      const View& view = workload->scene.views[tasks[index].reference];
      const std::string name = map_name(view.name, tasks[index].geometric);
      const std::span<const float> depths = outputs[workload->depths[index]];
      accuracy_.add(tasks[index].truth, view.camera, depths);
      writes.emplace_back([this, name, camera = view.camera, depths,
                           normals = outputs[workload->normals[index]], stamp = stamps_[name]] {
        folder_.write(name, camera, depths, normals, stamp);
        if (pictures_) folder_.write_picture(name, camera, depths);
      });
    }
    tune::parallel_for(writes.size(), [&](std::size_t index) { writes[index](); });
  }

  tune::Job& job_;
  AddVariants add_variants_;
  Quality quality_;
  bool pictures_;
  MapFolder folder_;
  std::map<std::string, std::string> stamps_;  // By map name.
  Accuracy accuracy_;
};

}  // namespace

void write_all_maps(tune::Job& job, AddVariants add_variants) {
  MapJob maps(job, add_variants);
  const auto input = job.setting<std::filesystem::path>("input");
  input.empty() ? maps.do_built_in_scene() : maps.do_workspace(Workspace(input, read_selection(job)));
}

}  // namespace stereo
