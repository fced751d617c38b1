// Decides which views of a model get a depth map, from which sources, and over which depths.
#pragma once

#include <span>

#include "plugins/stereo/files/pairing.hpp"

namespace stereo {

inline constexpr double least_depth = 1e-9;

struct Selection {
  std::vector<std::string> views;  // Empty: all that patch-match.cfg names.
  double depth_min = 0;            // 0: from the sparse points.
  double depth_max = 0;
  int max_image_size = 0;  // 0: as they are.
  bool geometric = false;
};

// Why a photo cannot be matched.
struct PhotoFault {
  std::string message;
  bool is_blank = false;  // It was read, and shows nothing.
};
using PhotoFaults = std::map<std::size_t, PhotoFault>;  // By image.

// Views are indices into the model's images.
struct ViewPlan {
  std::vector<Task> tasks;
  std::vector<Task> known_tasks;                // Those, and for the geometric pass their sources'.
  std::map<std::size_t, std::string> failures;  // The selected views that a photo's fault costs, and why.
  std::vector<std::string> notes;
  std::string refusal;  // Why the selection makes no sense for this model; empty if it does.
};

// A view needs its own photo, each source that patch-match.cfg names for it, and at least one source. It can
// do without a blank one, and __auto__ and __all__ choose among the sound ones. Throws tune::BadInput for an
// unknown view.
ViewPlan plan_views(const Model& model, const std::vector<Pairing>& pairings, const Selection& selection,
                    const PhotoFaults& faults);

// Their references and sources.
std::set<std::size_t> images_of(std::span<const Task> tasks);

// The positions in `known` of `wanted`, each once. Names the known ones if one is not among them.
std::vector<std::size_t> pick_views(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& known);

}  // namespace stereo
