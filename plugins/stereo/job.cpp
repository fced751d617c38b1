// Writes every view's maps, a few views at a time. Of earlier jobs' maps, it keeps the current ones and no
// others.
#include "plugins/stereo/job.hpp"

#include <algorithm>
#include <map>

#include "base/files.hpp"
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

using MapInputs = std::map<std::string, std::string>;  // By map name: a hash of all that it is made from.

// A geometric map also depends on all that the photometric ones before it do.
MapInputs inputs_of(Workspace& workspace, const std::vector<Task>& tasks, const Quality& quality) {
  MapInputs inputs;
  for (const Task& task : tasks) {
    std::string text = fmt::format("{} {} {} {}", quality.window, quality.iterations, quality.filters(task),
                                   workspace.fingerprint(task));
    if (task.geometric) {
      for (const std::size_t image : images_of({&task, 1}))
        text += inputs.at(map_name(workspace.name_of(image), false));
    }
    inputs[map_name(workspace.name_of(task.reference), task.geometric)] = tune::hash_bytes(text);
  }
  return inputs;
}

bool is_current(const MapInputs& current, const std::string& name, const std::string& inputs) {
  return current.contains(name) && current.at(name) == inputs;
}

// As "a, b and 3 more".
std::string some_of(std::vector<std::string> items, std::size_t most) {
  if (items.size() <= most) return tune::join(items, ", ");
  const std::size_t more = items.size() - most;
  items.resize(most);
  return fmt::format("{} and {} more", tune::join(items, ", "), more);
}

class MapJob {
 public:
  MapJob(tune::Job& job, AddVariants add_variants)
      : job_(job),
        add_variants_(add_variants),
        quality_(read_quality(job)),
        pictures_(job.setting<bool>("pictures")),
        overwrite_(job.setting<bool>("overwrite")),
        folder_(job) {}

  void do_built_in_scene() {
    tune::Problem& part = job_.begin_part();
    Scene scene = built_in_scene(part, SIZE_MAX);
    const Selection selection = read_selection(job_);
    const std::string inputs = tune::hash_bytes(fmt::format(
        "{} {} {} {} {} {} {} {}", quality_.window, quality_.iterations, quality_.filter, quality_.geometric,
        selection.depth_min, selection.depth_max, selection.max_image_size, part.seed()));
    for (const Task& task : scene.tasks) claim(scene.views[task.reference].name, task, inputs);
    MapInputs current;
    for (const auto& [name, stamped] : folder_.stamped_inputs()) {
      const auto is_its_map = [&](const Task& task) {
        return name.starts_with(scene.views[task.reference].name + ".");
      };
      // Most likely, --input was forgotten.
      if (!overwrite_ && std::ranges::none_of(scene.tasks, is_its_map)) {
        refuse(job_.output().string(),
               "it holds a workspace's maps, which the built-in scene's would replace; give --input, or "
               "another --output");
      }
      current[name] = inputs;
    }
    remove_outdated(current);
    for (const auto& [name, same] : inputs_) folder_.remove(name);
    compute(part, std::move(scene));
    finish();
  }

  void do_workspace(Workspace workspace) {
    std::vector<Task> tasks = workspace.selected_tasks();
    for (const std::string& note : workspace.notes()) job_.note(note);
    for (const auto& [image, reason] : workspace.failures()) failures_[workspace.name_of(image)] = reason;
    const MapInputs wanted = inputs_of(workspace, tasks, quality_);
    for (const Task& task : tasks) {
      const std::string& view = workspace.name_of(task.reference);
      claim(view, task, wanted.at(map_name(view, task.geometric)));
    }
    remove_outdated(current_inputs(workspace));

    const std::size_t all = tasks.size();
    if (!overwrite_) std::erase_if(tasks, [&](const Task& task) { return reuse(workspace, task); });
    for (const Task& task : tasks)
      folder_.remove(map_name(workspace.name_of(task.reference), task.geometric));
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
    finish();
  }

 private:
  void claim(const std::string& view, const Task& task, const std::string& inputs) {
    const std::string name = map_name(view, task.geometric);
    folder_.claim(name, pictures_, overwrite_);
    inputs_[name] = inputs;
    views_.insert(view);
  }

  [[nodiscard]] bool has_outdated_others(const MapInputs& current) const {
    return std::ranges::any_of(folder_.stamped_inputs(), [&](const auto& stamped) {
      return !inputs_.contains(stamped.first) && !is_current(current, stamped.first, stamped.second);
    });
  }

  // Of the maps that this job would make if `views` did not narrow it. Where a map of another view seems
  // outdated, its job may have passed over a faulty photo; only then are all photos worth reading.
  MapInputs current_inputs(Workspace& workspace) const {
    if (!has_outdated_others(inputs_)) return inputs_;
    MapInputs current = inputs_of(workspace, workspace.all_tasks_unchecked(), quality_);
    if (!has_outdated_others(current)) return current;
    return inputs_of(workspace, workspace.all_tasks(), quality_);
  }

  // Before any work, so that no later failure or kill leaves old maps beside new ones.
  void remove_outdated(const MapInputs& current) {
    std::vector<std::string> gone;
    for (const auto& [name, stamped] : folder_.stamped_inputs()) {
      if (is_current(current, name, stamped)) continue;
      const bool was_there = folder_.remove(name);
      outdated_.insert(name);
      if (was_there && !inputs_.contains(name)) gone.push_back(name);
    }
    if (!gone.empty()) job_.note("removed the maps of other inputs or settings: " + some_of(gone, 10));
  }

  bool reuse(const Workspace& workspace, const Task& task) {
    const std::string name = map_name(workspace.name_of(task.reference), task.geometric);
    if (!folder_.holds(name, inputs_.at(name))) return false;
    if (task.geometric == quality_.geometric) ++finished_views_;
    const DepthMap truth = workspace.truth_of(task);
    if (truth.values.empty() && !pictures_) return true;
    const Camera camera = workspace.camera_of(task.reference);
    const DepthMap depths = folder_.depths(name, camera);
    accuracy_.add(truth, camera, depths.values);
    if (pictures_) folder_.add_picture(name, depths);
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
      if (tasks[index].geometric == quality_.geometric) {
        if (std::ranges::none_of(depths, [](float depth) { return depth > 0; })) {
          failures_[view.name] = "its map is empty, as no pixel matches; check the poses and the depth range";
          inputs_.erase(name);
          continue;
        }
        ++finished_views_;
      }
      const MapFolder::Maps maps{
          .camera = view.camera, .depths = depths, .normals = outputs[workload->normals[index]]};
      writes.emplace_back([this, name, maps] { folder_.write(name, inputs_.at(name), maps, pictures_); });
    }
    tune::parallel_for(writes.size(), [&](std::size_t index) { writes[index](); });
  }

  // They are not this job's to remove, but fusion cannot tell them from its own.
  void note_foreign_maps() const {
    std::set<std::string> views = views_;
    for (const auto& [view, reason] : failures_) views.insert(view);
    std::set<std::string> names = outdated_;
    for (const std::string& view : views) names.insert({map_name(view, false), map_name(view, true)});
    const MapInputs stamped = folder_.stamped_inputs();
    std::vector<std::string> foreign;
    for (const std::string& name : names) {
      if (!inputs_.contains(name) && !stamped.contains(name) && folder_.has_depth_map(name))
        foreign.push_back(name);
    }
    if (foreign.empty()) return;
    job_.note(
        "maps that another program wrote or changed are left as they are, and fusion may take them for "
        "current: " +
        some_of(foreign, 10));
  }

  void finish() const {
    job_.metric("views", static_cast<double>(finished_views_));
    accuracy_.report(job_);
    note_foreign_maps();
    if (failures_.empty()) return;
    std::map<std::string, std::vector<std::string>> views_by_reason;
    for (const auto& [view, reason] : failures_) views_by_reason[reason].push_back(view);
    std::vector<std::string> groups;
    groups.reserve(views_by_reason.size());
    for (const auto& [reason, views] : views_by_reason)
      groups.push_back(fmt::format("{} ({})", some_of(views, 30), reason));
    throw tune::Wrong(fmt::format("{} of {} got no map: {}", failures_.size(),
                                  tune::counted(failures_.size() + finished_views_, "view"),
                                  tune::join(groups, "; ")));
  }

  tune::Job& job_;
  AddVariants add_variants_;
  Quality quality_;
  bool pictures_;
  bool overwrite_;
  MapFolder folder_;
  MapInputs inputs_;                             // Of the maps that this job makes or reuses.
  std::set<std::string> views_;                  // Theirs.
  std::set<std::string> outdated_;               // The names whose stamps did not hold.
  std::map<std::string, std::string> failures_;  // By view: why it has no map.
  std::size_t finished_views_ = 0;
  Accuracy accuracy_;
};

}  // namespace

void write_all_maps(tune::Job& job, AddVariants add_variants) {
  MapJob maps(job, add_variants);
  const auto input = job.setting<std::filesystem::path>("input");
  if (input.empty()) {
    maps.do_built_in_scene();
  } else {
    maps.do_workspace(Workspace(input, read_selection(job)));
  }
}

}  // namespace stereo
