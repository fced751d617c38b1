// What the geometric pass adds to a list of tasks, and how a job cuts such a list into parts.
#pragma once

#include <functional>
#include <span>

#include "plugins/stereo/scene.hpp"

namespace stereo {

// The photometric tasks of the `wanted` views and their sources, and then the wanted views' geometric ones. A
// source that has no task among `known` is dropped from those, and so is a view that has no source left.
std::vector<Task> with_geometric_pass(std::span<const Task> wanted, std::span<const Task> known);

struct PartLimits {
  std::size_t tasks = 1;  // Of each kind.
  double bytes = 0;       // A part's first task may exceed it.
  std::size_t views_in_flight = 1;
};

// Each geometric task comes as soon as the maps that it reads are made, by its own part or an earlier one,
// and within a part after the photometric ones. `pixels` gives a view's size.
std::vector<std::vector<Task>> cut_into_parts(const std::vector<Task>& tasks, const PartLimits& limits,
                                              const std::function<std::size_t(std::size_t)>& pixels);

}  // namespace stereo
