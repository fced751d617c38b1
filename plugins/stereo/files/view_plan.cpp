// Decides which views of a model get a depth map, from which sources, and over which depths.
#include "plugins/stereo/files/view_plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace stereo {
namespace {

// A source that moves a point by less over the whole depth range matches every depth equally well.
constexpr double least_parallax_pixels = 2;

// As COLMAP: the 1st and 99th percentile of the points that the image sees, widened by a quarter.
std::optional<std::pair<double, double>> depth_range(const Model& model, const Model::Image& image) {
  std::vector<double> depths;
  for (const std::size_t point : image.points) {
    if (const double depth = image.pose.to_camera(model.points[point].position).z; depth > 0)
      depths.push_back(depth);
  }
  if (depths.empty()) return std::nullopt;
  std::ranges::sort(depths);
  return std::pair(0.75 * depths[depths.size() / 100], 1.25 * depths[depths.size() * 99 / 100]);
}

class ViewPlanner {
 public:
  ViewPlanner(const Model& model, const Selection& selection, const PhotoFaults& faults)
      : model_(model), selection_(selection), faults_(faults) {
    for (const auto& [image, fault] : faults) faulty_.insert(image);
  }

  ViewPlan plan(const std::vector<Pairing>& pairings) && {
    for (const Pairing& pairing : selected(pairings)) {
      if (const std::optional<Task> task = task_for(pairing)) {
        plan_.tasks.push_back(*task);
      } else if (lost_.contains(pairing.reference)) {
        plan_.failures[pairing.reference] = lost_.at(pairing.reference);
      } else if (!selection_.views.empty() && plan_.refusal.empty()) {
        plan_.refusal = "views: " + plan_.notes.back();
      }
    }
    plan_.known_tasks = plan_.tasks;
    if (selection_.geometric) {
      add_source_tasks(pairings);
      drop_tasks_without_source_maps();
    }
    if (plan_.tasks.empty() && plan_.failures.empty() && plan_.refusal.empty())
      plan_.refusal = "no view can be computed: " + plan_.notes.back();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t image) const { return model_.images[image].name; }

  [[nodiscard]] std::vector<Pairing> selected(const std::vector<Pairing>& pairings) const {
    if (selection_.views.empty()) return pairings;
    std::vector<std::string> names;
    names.reserve(pairings.size());
    for (const Pairing& pairing : pairings) names.push_back(name_of(pairing.reference));
    std::vector<Pairing> some;
    for (const std::size_t index : pick_views(selection_.views, names)) some.push_back(pairings[index]);
    return some;
  }

  // Without a task, it leaves a note, the refusal, or an entry in `lost_`.
  std::optional<Task> task_for(const Pairing& pairing) {
    if (faults_.contains(pairing.reference)) {
      const bool is_blank = faults_.at(pairing.reference).is_blank;
      lost_[pairing.reference] =
          is_blank ? "its photo is blank, so its map is empty" : "its photo cannot be used";
      return std::nullopt;
    }
    Task task{.reference = pairing.reference};
    if (!set_depth_range(task)) return std::nullopt;
    const std::size_t candidates = pairing.listed.empty() ? model_.images.size() - 1 : pairing.listed.size();
    if (pairing.most == 0 && candidates > max_sources && !noted_many_sources_) {
      noted_many_sources_ = true;
      plan_.notes.push_back(
          fmt::format("views with more than {0} sources use the {0} that share most points", max_sources));
    }
    task.sources = sources_of(pairing, task, {});
    if (task.sources.empty()) {
      plan_.notes.push_back(name_of(task.reference) +
                            " is left out: no source sees its points from another place");
      return std::nullopt;
    }
    if (!avoid_faults(pairing, task)) return std::nullopt;
    return task;
  }

  bool set_depth_range(Task& task) {
    const Model::Image& image = model_.images[task.reference];
    const auto range = depth_range(model_, image).value_or(std::pair(0.0, 0.0));
    task.depth_min = selection_.depth_min > 0 ? selection_.depth_min : range.first;
    task.depth_max = selection_.depth_max > 0 ? selection_.depth_max : range.second;
    std::vector<std::string> needed;
    if (task.depth_min < least_depth) needed.emplace_back("depth_min");
    if (task.depth_max < least_depth) needed.emplace_back("depth_max");
    if (!needed.empty()) {
      plan_.notes.push_back(fmt::format(
          "{} is left out: it sees no sparse point to take its depths from, so {} must be above 0",
          image.name, tune::join(needed, " and ")));
      return false;
    }
    if (task.depth_min < task.depth_max) return true;
    if (plan_.refusal.empty()) {
      plan_.refusal =
          fmt::format("{}: its depth range from {:.4g} to {:.4g} is empty; see depth_min and depth_max",
                      image.name, task.depth_min, task.depth_max);
    }
    return false;
  }

  [[nodiscard]] std::vector<std::size_t> sources_of(const Pairing& pairing, const Task& task,
                                                    const std::set<std::size_t>& excluded) const {
    const Model::Image& image = model_.images[task.reference];
    std::vector<std::size_t> sources = choose_sources(pairing, model_, excluded);
    std::erase_if(sources, [&](std::size_t source) {
      const double baseline = length(model_.images[source].pose.centre() - image.pose.centre());
      return baseline * image.camera.fx * (1 / task.depth_min - 1 / task.depth_max) < least_parallax_pixels;
    });
    return sources;
  }

  // False if the task cannot do without a faulty source.
  bool avoid_faults(const Pairing& pairing, Task& task) {
    std::vector<std::string> passed_over;
    for (const std::size_t source : task.sources) {
      if (!faults_.contains(source)) continue;
      if (!pairing.listed.empty() && !faults_.at(source).is_blank) {
        lost_[task.reference] = fmt::format("its source {} cannot be used", name_of(source));
        return false;
      }
      passed_over.push_back(name_of(source));
    }
    if (passed_over.empty()) return true;
    task.sources = sources_of(pairing, task, faulty_);
    if (!task.sources.empty()) return true;
    lost_[task.reference] = fmt::format("it has no source but {}", tune::join(passed_over, ", "));
    return false;
  }

  // A source that patch-match.cfg gives no sources of its own gets the default ones.
  void add_source_tasks(const std::vector<Pairing>& pairings) {
    std::set<std::size_t> missing = images_of(plan_.tasks);
    for (const Task& task : plan_.tasks) missing.erase(task.reference);
    for (const std::vector<Pairing>& some : {pairings, default_pairings(model_)}) {
      for (const Pairing& pairing : some) {
        if (missing.erase(pairing.reference) == 0) continue;
        if (const std::optional<Task> task = task_for(pairing)) plan_.known_tasks.push_back(*task);
      }
    }
  }

  void drop_tasks_without_source_maps() {
    std::set<std::size_t> mapped;
    for (const Task& task : plan_.known_tasks) mapped.insert(task.reference);
    std::erase_if(plan_.tasks, [&](const Task& task) {
      if (std::ranges::any_of(task.sources, [&](std::size_t source) { return mapped.contains(source); }))
        return false;
      const std::string reason = "none of its sources has a depth map";
      if (std::ranges::any_of(task.sources, [&](std::size_t source) { return lost_.contains(source); })) {
        plan_.failures[task.reference] = reason;
      } else {
        plan_.notes.push_back(name_of(task.reference) + " is left out: " + reason);
      }
      return true;
    });
  }

  const Model& model_;
  const Selection& selection_;
  const PhotoFaults& faults_;
  std::set<std::size_t> faulty_;
  std::map<std::size_t, std::string>
      lost_;  // As the plan's failures, but also of views that are only sources.
  bool noted_many_sources_ = false;
  ViewPlan plan_;
};

}  // namespace

ViewPlan plan_views(const Model& model, const std::vector<Pairing>& pairings, const Selection& selection,
                    const PhotoFaults& faults) {
  return ViewPlanner(model, selection, faults).plan(pairings);
}

std::set<std::size_t> images_of(std::span<const Task> tasks) {
  std::set<std::size_t> images;
  for (const Task& task : tasks) {
    images.insert(task.reference);
    images.insert(task.sources.begin(), task.sources.end());
  }
  return images;
}

std::vector<std::size_t> pick_views(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& known) {
  std::vector<std::size_t> picked;
  for (const std::string& name : wanted) {
    const auto index = static_cast<std::size_t>(std::ranges::find(known, name) - known.begin());
    if (index == known.size()) {
      refuse("views", "'{}' is not among the reference images: {}{}", name.substr(0, 200),
             fmt::join(std::span(known).first(std::min<std::size_t>(known.size(), 12)), ", "),
             known.size() > 12 ? ", ..." : "");
    }
    if (std::ranges::find(picked, index) == picked.end()) picked.push_back(index);
  }
  return picked;
}

}  // namespace stereo
