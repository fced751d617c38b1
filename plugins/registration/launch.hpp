// The order of a launch's steps, which is the same on both backends.
#pragma once

#include <cmath>

#include "plugins/registration/fit.hpp"
#include "plugins/registration/workload.hpp"

namespace registration {

// A variant's search. It names its own steps.
using Searcher = std::function<void(tune::Trial&, const Search&)>;

// What a backend does besides searching.
struct Steps {
  void (*gather_edges)(const tune::Trial&, const Search&, float* edges);
  // Fits the poses to the matches, or at the `start` sets them to the identity, records them and moves the
  // sources.
  std::function<void(const tune::Trial&, const Alignment&, bool start)> move_sources;
};

// Point-to-point ICP (Besl and McKay, IEEE TPAMI 14, 1992), from the identity and for a fixed number of
// iterations.
inline void run_icp(tune::Trial& trial, Alignment alignment, const Task& task, const Searcher& searcher,
                    const Steps& steps) {
  // A match may be exactly max_distance away, but a search need only find targets that are nearer than its
  // bound.
  Search search = alignment.search;
  search.max_squared_distance = std::nextafter(search.max_squared_distance, INFINITY);
  trial.step("fit");
  steps.move_sources(trial, alignment, true);
  for (int iteration = 0; iteration < task.iterations; ++iteration) {
    search.warm_start = iteration > 0;
    searcher(trial, search);
    trial.step("fit");
    const bool is_last = iteration + 1 == task.iterations;
    alignment.path = is_last ? nullptr : alignment.path + task.clouds * pose_size;
    steps.move_sources(trial, alignment, false);
  }
}

// `per_launch` clouds are worked on at a time, which bounds the scratch memory.
inline tune::Launch make_launch(tune::Trial& setup, const Workload& workload, int per_launch,
                                const Searcher& searcher, const Steps& steps) {
  const std::size_t rows = static_cast<std::size_t>(per_launch) * workload.points;
  const bool icp = workload.op == Op::icp;
  float* moved = nullptr;
  std::int32_t* matches = nullptr;
  if (icp) {
    moved = setup.scratch<float>("moved", 3 * rows);
    matches = setup.scratch<std::int32_t>("matches", rows);
  }
  return [=](tune::Trial& trial) {
    for (int first = 0; first < workload.clouds; first += per_launch) {
      const Search search = workload.search_for(trial, first, std::min(per_launch, workload.clouds - first));
      if (icp) {
        Alignment alignment{.search = search,
                            .sources = search.queries,
                            .moved = moved,
                            .poses = trial[workload.poses] + first * pose_size,
                            .path = trial[workload.path] + first * pose_size};
        alignment.search.queries.values = moved;
        alignment.search.neighbours = matches;
        run_icp(trial, alignment, workload, searcher, steps);
      } else {
        searcher(trial, search);
      }
      if (workload.op == Op::edges) {
        trial.step("gather");
        steps.gather_edges(trial, search, workload.edges_of(trial, first));
      }
    }
  };
}

// Allocates an index, without filling it.
inline Index make_index(tune::Trial& setup, const std::string& name, int clouds, int points, int leaf_size) {
  Index index{.leaf_size = leaf_size, .leaves = common::ceil_div(points, leaf_size)};
  index.points =
      setup.scratch<Point>(name + " points", static_cast<std::size_t>(clouds) * index.leaves * leaf_size);
  index.boxes = setup.scratch<Box>(name + " boxes",
                                   static_cast<std::size_t>(clouds) * (index.leaves + index.branches()));
  return index;
}

}  // namespace registration
