// What the geometric pass adds to a list of tasks, and how a job cuts such a list into parts.
#include "plugins/stereo/passes.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <set>

namespace stereo {
namespace {

// Upper bounds, in bytes for each pixel.
constexpr double image_bytes = 12;          // A view's image with its pyramid, and a depth map.
constexpr double map_bytes_per_pixel = 16;  // A task's depths and normals.
constexpr double start_bytes = 12;          // The normals that a geometric task starts from.
constexpr double plane_bytes = 24;          // The planes and costs of a view in flight.

double bytes_of(const std::vector<Task>& part, std::size_t views_in_flight,
                const std::function<std::size_t(std::size_t)>& pixels) {
  std::set<std::size_t> views;
  double bytes = 0;
  std::size_t largest = 0;
  for (const Task& task : part) {
    views.insert(task.reference);
    views.insert(task.sources.begin(), task.sources.end());
    double bytes_per_pixel = map_bytes_per_pixel;
    if (task.geometric) bytes_per_pixel += start_bytes;
    bytes += bytes_per_pixel * static_cast<double>(pixels(task.reference));
    largest = std::max(largest, pixels(task.reference));
  }
  for (const std::size_t view : views) bytes += image_bytes * static_cast<double>(pixels(view));
  return bytes + plane_bytes * static_cast<double>(largest * std::min(views_in_flight, part.size()));
}

}  // namespace

std::vector<Task> with_geometric_pass(std::span<const Task> wanted, std::span<const Task> known) {
  std::map<std::size_t, const Task*> by_view;
  for (const Task& task : known) by_view[task.reference] = &task;
  std::vector<Task> geometric;
  std::set<std::size_t> needed;
  for (Task task : wanted) {
    std::erase_if(task.sources, [&](std::size_t source) { return !by_view.contains(source); });
    needed.insert(task.reference);
    needed.insert(task.sources.begin(), task.sources.end());
    task.geometric = true;
    if (!task.sources.empty()) geometric.push_back(std::move(task));
  }
  std::vector<Task> all;
  // Accuracy is that of the final maps.
  for (const std::size_t view : needed) {
    all.push_back(*by_view.at(view));
    all.back().truth = {};
  }
  all.insert(all.end(), geometric.begin(), geometric.end());
  return all;
}

std::vector<std::vector<Task>> cut_into_parts(const std::vector<Task>& tasks, const PartLimits& limits,
                                              const std::function<std::size_t(std::size_t)>& pixels) {
  std::list<Task> photometric;
  std::list<Task> geometric;
  std::set<std::size_t> pending;  // Views whose photometric maps no part makes yet.
  for (const Task& task : tasks) {
    if (task.geometric) {
      geometric.push_back(task);
    } else {
      photometric.push_back(task);
      pending.insert(task.reference);
    }
  }
  const auto is_pending = [&](std::size_t view) { return pending.contains(view); };
  const auto must_wait = [&](const Task& task) {
    return task.geometric && (is_pending(task.reference) || std::ranges::any_of(task.sources, is_pending));
  };
  std::vector<std::vector<Task>> parts;
  while (!photometric.empty() || !geometric.empty()) {
    std::vector<Task>& part = parts.emplace_back();
    for (std::list<Task>* queue : {&photometric, &geometric}) {
      for (std::size_t taken = 0; taken < limits.tasks; ++taken) {
        if (queue->empty() || must_wait(queue->front())) break;
        part.push_back(queue->front());
        if (part.size() > 1 && bytes_of(part, limits.views_in_flight, pixels) > limits.bytes) {
          part.pop_back();
          break;
        }
        pending.erase(part.back().reference);
        queue->pop_front();
      }
    }
  }
  return parts;
}

}  // namespace stereo
