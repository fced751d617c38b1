// A COLMAP dense workspace.
#include "plugins/stereo/files/workspace.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/parallel.hpp"
#include "plugins/stereo/files/image_file.hpp"
#include "plugins/stereo/files/map_file.hpp"
#include "plugins/stereo/passes.hpp"

namespace stereo {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_model_bytes = 4ULL << 30;
constexpr std::uintmax_t max_image_bytes = 1ULL << 30;
constexpr std::uintmax_t max_pairing_bytes = 256ULL << 20;
constexpr std::size_t tuning_pixels = 2'700'000;
// A source that moves a point by less over the whole depth range matches every depth equally well.
constexpr double least_parallax_pixels = 2;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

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

std::set<std::size_t> images_of(std::span<const Task> tasks) {
  std::set<std::size_t> images;
  for (const Task& task : tasks) {
    images.insert(task.reference);
    images.insert(task.sources.begin(), task.sources.end());
  }
  return images;
}

}  // namespace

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

Workspace::Workspace(fs::path root, Selection selection)
    : root_(std::move(root)), selection_(std::move(selection)) {
  read_model();
  const std::vector<Pairing> pairings = read_pairings();
  if (selection_.views.empty()) {
    for (const Pairing& pairing : pairings) add_task(pairing, tasks_);
    if (tasks_.empty()) refuse(root_.string(), "no view can be computed: {}", notes_.back());
  } else {
    std::vector<std::string> names;
    names.reserve(pairings.size());
    for (const Pairing& pairing : pairings) names.push_back(model_.images[pairing.reference].name);
    for (const std::size_t index : pick_views(selection_.views, names)) {
      const std::size_t before = tasks_.size();
      add_task(pairings[index], tasks_);
      if (tasks_.size() == before) refuse("views", "{}", notes_.back());
    }
  }
  known_tasks_ = tasks_;
  if (selection_.geometric) add_source_tasks(pairings);
  // Found now, rather than hours into a job.
  for (const std::size_t image : images_of(known_tasks_)) {
    const fs::path path = root_ / "images" / model_.images[image].name;
    if (!is_file(path)) refuse(path.string(), "the sparse model has this image, but there is no such file");
  }
}

void Workspace::read_model() {
  for (const fs::path& folder : {root_ / "sparse", root_ / "sparse" / "0"}) {
    for (const std::string extension : {".bin", ".txt"}) {
      if (!is_file(folder / ("cameras" + extension))) continue;
      const auto read = [&](const std::string& stem) {
        return load_file(description_files_.emplace_back(folder / (stem + extension)), max_model_bytes);
      };
      const ModelFiles files{read("cameras"), read("images"), read("points3D")};
      model_ = extension == ".bin" ? parse_binary_model(files) : parse_text_model(files);
      return;
    }
  }
  refuse(root_.string(),
         "this is no COLMAP dense workspace: it has no sparse/cameras.bin or sparse/cameras.txt; "
         "`colmap image_undistorter` makes one");
}

std::vector<Pairing> Workspace::read_pairings() {
  const fs::path path = root_ / "stereo" / "patch-match.cfg";
  if (is_file(path))
    return parse_pairings(load_file(description_files_.emplace_back(path), max_pairing_bytes), model_);
  notes_.emplace_back("there is no stereo/patch-match.cfg, so every image is matched as with '__auto__, 20'");
  return default_pairings(model_);
}

void Workspace::add_task(const Pairing& pairing, std::vector<Task>& tasks) {
  const Model::Image& image = model_.images[pairing.reference];
  const auto range = depth_range(model_, image).value_or(std::pair(0.0, 0.0));
  Task task{.reference = pairing.reference,
            .sources = choose_sources(pairing, model_),
            .depth_min = selection_.depth_min > 0 ? selection_.depth_min : range.first,
            .depth_max = selection_.depth_max > 0 ? selection_.depth_max : range.second};
  if (task.depth_min < 1e-9 || task.depth_max <= 0) {
    notes_.push_back(image.name +
                     " is left out: it sees no sparse point, so it needs depth_min and depth_max");
    return;
  }
  if (task.depth_min >= task.depth_max) {
    refuse(image.name, "its depth range from {:.4g} to {:.4g} is empty; see depth_min and depth_max",
           task.depth_min, task.depth_max);
  }
  const std::size_t candidates = pairing.listed.empty() ? model_.images.size() - 1 : pairing.listed.size();
  if (pairing.most == 0 && candidates > max_sources) {
    notes_.push_back(
        fmt::format("views with more than {0} sources use the {0} that share most points", max_sources));
  }
  std::erase_if(task.sources, [&](std::size_t source) {
    const double baseline = length(model_.images[source].pose.centre() - image.pose.centre());
    return baseline * image.camera.fx * (1 / task.depth_min - 1 / task.depth_max) < least_parallax_pixels;
  });
  if (task.sources.empty()) {
    notes_.push_back(image.name + " is left out: no source sees its points from another place");
    return;
  }
  tasks.push_back(std::move(task));
}

// A source that patch-match.cfg gives no sources of its own gets the default ones.
void Workspace::add_source_tasks(const std::vector<Pairing>& pairings) {
  std::set<std::size_t> missing = images_of(tasks_);
  for (const Task& task : tasks_) missing.erase(task.reference);
  for (const std::vector<Pairing>& some : {pairings, default_pairings(model_)}) {
    for (const Pairing& pairing : some) {
      if (missing.erase(pairing.reference) > 0) add_task(pairing, known_tasks_);
    }
  }
  std::set<std::size_t> mapped;
  for (const Task& task : known_tasks_) mapped.insert(task.reference);
  std::erase_if(tasks_, [&](const Task& task) {
    if (std::ranges::any_of(task.sources, [&](std::size_t source) { return mapped.contains(source); }))
      return false;
    notes_.push_back(name_of(task.reference) + " is left out: none of its sources has a depth map");
    return true;
  });
  if (tasks_.empty()) refuse("geometric", "no view can be computed: {}", notes_.back());
}

std::vector<Task> Workspace::with_passes(const std::vector<Task>& tasks) const {
  return selection_.geometric ? with_geometric_pass(tasks, known_tasks_) : tasks;
}

DepthMap Workspace::truth_of(const Task& task) const {
  const fs::path path = truth_path(task.reference);
  if (task.geometric != selection_.geometric || !is_file(path)) return {};
  return decode_depth_map(load_file(path, 2 * max_image_bytes));
}

std::string Workspace::fingerprint(const Task& task) const {
  std::string text = fmt::format("{} {}", task.depth_min, task.depth_max);
  for (const std::size_t image : images_of({&task, 1})) {
    const Camera camera = camera_of(image);
    const Pose& pose = model_.images[image].pose;
    const fs::path path = root_ / "images" / name_of(image);
    std::error_code unreadable;
    text += fmt::format(" {} {} {} {} {} {} {} {} {}", name_of(image), file_size(path, unreadable),
                        last_write_time(path, unreadable).time_since_epoch().count(), camera.width,
                        camera.height, camera.fx, camera.fy, camera.cx, camera.cy);
    for (const Vector& row : {pose.rows[0], pose.rows[1], pose.rows[2], pose.translation})
      text += fmt::format(" {} {} {}", row.x, row.y, row.z);
  }
  return text;
}

Camera Workspace::camera_of(std::size_t image) const {
  const Camera& full = model_.images[image].camera;
  const double scale = static_cast<double>(selection_.max_image_size) / std::max(full.width, full.height);
  if (scale <= 0 || scale >= 1) return full;
  const auto shrunk = [&](int side) {
    return std::max(min_image_side, static_cast<int>(std::lround(scale * side)));
  };
  const int width = shrunk(full.width);
  const int height = shrunk(full.height);
  const double x = static_cast<double>(width) / full.width;
  const double y = static_cast<double>(height) / full.height;
  return {.width = width,
          .height = height,
          .fx = x * full.fx,
          .fy = y * full.fy,
          .cx = x * full.cx,
          .cy = y * full.cy};
}

fs::path Workspace::truth_path(std::size_t image) const {
  return root_ / "ground_truth" / (model_.images[image].name + ".bin");
}

std::vector<Task> Workspace::few_tasks() const {
  const std::size_t affordable = tuning_pixels / camera_of(tasks_[0].reference).pixels();
  const std::size_t count = std::min(tasks_.size(), std::clamp<std::size_t>(affordable, 2, 4));
  // Views with ground truth come first, and then some that are evenly spread.
  std::set<std::size_t> chosen;
  for (std::size_t i = 0; i < tasks_.size() && chosen.size() < count; ++i) {
    if (is_file(truth_path(tasks_[i].reference))) chosen.insert(i);
  }
  for (std::size_t i = count; i > 0 && chosen.size() < count; --i)
    chosen.insert((2 * i - 1) * tasks_.size() / (2 * count));
  std::vector<Task> few;
  few.reserve(chosen.size());
  for (const std::size_t index : chosen) few.push_back(tasks_[index]);
  return few;
}

Scene Workspace::load(std::span<const Task> tasks) const {
  const std::set<std::size_t> needed = images_of(tasks);
  const std::vector<std::size_t> images(needed.begin(), needed.end());
  Scene scene{std::vector<View>(images.size()), {tasks.begin(), tasks.end()}};
  tune::parallel_for(images.size(), [&](std::size_t i) {
    const Model::Image& image = model_.images[images[i]];
    const Camera camera = camera_of(images[i]);
    GreyImage pixels = decode_image(load_file(root_ / "images" / image.name, max_image_bytes), image.camera);
    if (camera.pixels() != image.camera.pixels()) pixels = shrink(pixels, camera.width, camera.height);
    scene.views[i] = {image.name, camera, image.pose, std::move(pixels)};
  });
  const auto renumber = [&](std::size_t& image) {
    image = static_cast<std::size_t>(std::ranges::lower_bound(images, image) - images.begin());
  };
  for (Task& task : scene.tasks) {
    task.truth = truth_of(task);
    renumber(task.reference);
    std::ranges::for_each(task.sources, renumber);
  }
  return scene;
}

std::vector<fs::path> Workspace::files(std::span<const Task> tasks) const {
  std::vector<fs::path> all = description_files_;
  for (const std::size_t image : images_of(tasks))
    all.push_back(root_ / "images" / model_.images[image].name);
  return all;
}

}  // namespace stereo
