// What the geometric pass adds to a list of tasks, and how a job cuts such a list into parts.
#include "plugins/stereo/passes.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <set>

namespace stereo {
namespace {

// For each pixel, and at the most: an image with its pyramid and a depth map; a task's maps; a task's planes.
constexpr double image_bytes = 12;
constexpr double map_bytes = 16;
constexpr double start_bytes = 12;
constexpr double plane_bytes = 24;

double bytes_of(const std::vector<Task>& part, std::size_t views_in_flight,
                const std::function<std::size_t(std::size_t)>& pixels) {
  std::set<std::size_t> views;
  double bytes = 0;
  std::size_t largest = 0;
  for (const Task& task : part) {
    views.insert(task.reference);
    views.insert(task.sources.begin(), task.sources.end());
    bytes += (map_bytes + (task.geometric ? start_bytes : 0)) * static_cast<double>(pixels(task.reference));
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
  for (const std::size_t view : needed) all.emplace_back(*by_view.at(view)).truth = {};
  all.insert(all.end(), geometric.begin(), geometric.end());
  return all;
}

std::vector<std::vector<Task>> cut_into_parts(const std::vector<Task>& tasks, const PartLimits& limits,
                                              const std::function<std::size_t(std::size_t)>& pixels) {
  std::list<Task> photometric;
  std::list<Task> geometric;
  std::set<std::size_t> unmade;
  for (const Task& task : tasks) {
    (task.geometric ? geometric : photometric).push_back(task);
    if (!task.geometric) unmade.insert(task.reference);
  }
  const auto waits = [&](const Task& task) {
    return task.geometric &&
           (unmade.contains(task.reference) ||
            std::ranges::any_of(task.sources, [&](std::size_t source) { return unmade.contains(source); }));
  };
  std::vector<std::vector<Task>> parts;
  while (!photometric.empty() || !geometric.empty()) {
    std::vector<Task>& part = parts.emplace_back();
    for (std::list<Task>* queue : {&photometric, &geometric}) {
      for (std::size_t taken = 0; taken < limits.tasks && !queue->empty() && !waits(queue->front());
           ++taken) {
        part.push_back(queue->front());
        if (part.size() > 1 && bytes_of(part, limits.views_in_flight, pixels) > limits.bytes) {
          part.pop_back();
          break;
        }
        unmade.erase(part.back().reference);
        queue->pop_front();
      }
    }
  }
  return parts;
}

}  // namespace stereo
