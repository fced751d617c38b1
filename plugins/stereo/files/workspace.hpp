// A COLMAP dense workspace: decides what to compute, and loads the images for a few views at a time.
#pragma once

#include <span>

#include "plugins/stereo/files/pairing.hpp"

namespace stereo {

struct Selection {
  std::vector<std::string> views;  // Empty: all that patch-match.cfg names.
  double depth_min = 0;            // 0: from the sparse points.
  double depth_max = 0;
  int max_image_size = 0;  // 0: as they are.
  bool geometric = false;
};

// Everything here throws tune::BadInput or tune::InputError.
class Workspace {
 public:
  Workspace(std::filesystem::path root, Selection selection);

  // Without ground truth, and with the model's images as their views.
  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  // Enough to tune on: two to four, those with ground truth first and the others spread evenly.
  [[nodiscard]] std::vector<Task> few_tasks() const;
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  // All that has to be computed for some of its tasks.
  [[nodiscard]] std::vector<Task> with_passes(const std::vector<Task>& tasks) const;

  [[nodiscard]] const std::string& name_of(std::size_t image) const { return model_.images[image].name; }
  [[nodiscard]] Camera camera_of(std::size_t image) const;
  // Empty if there is none, or the task's map is not the final one.
  [[nodiscard]] DepthMap truth_of(const Task& task) const;
  // Changes with the task's depth range, cameras and image files.
  [[nodiscard]] std::string fingerprint(const Task& task) const;

  [[nodiscard]] Scene load(std::span<const Task> tasks) const;
  // All that `tasks` depend on.
  [[nodiscard]] std::vector<std::filesystem::path> files(std::span<const Task> tasks) const;

 private:
  void read_model();
  std::vector<Pairing> read_pairings();
  void add_task(const Pairing& pairing, std::vector<Task>& tasks);
  void add_source_tasks(const std::vector<Pairing>& pairings);
  [[nodiscard]] std::filesystem::path truth_path(std::size_t image) const;

  std::filesystem::path root_;
  Selection selection_;
  Model model_;
  std::vector<std::filesystem::path> description_files_;
  std::vector<Task> tasks_;
  std::vector<Task> known_tasks_;  // Those, and for the geometric pass their sources'.
  std::vector<std::string> notes_;
};

// The positions in `known` of `wanted`, each once. Names the known ones if one is not among them.
std::vector<std::size_t> pick_views(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& known);

}  // namespace stereo
