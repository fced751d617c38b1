// The order of a launch's steps, which is the same on both backends.
#pragma once

#include "plugins/registration/fit.hpp"
#include "plugins/registration/workload.hpp"

namespace registration {

// A variant's search. It names its own steps.
using Searcher = std::function<void(tune::Trial&, const Search&)>;

// What a backend does besides searching.
struct Steps {
  void (*gather_edges)(const tune::Trial&, const Search&, float* edges);
  // Fits the poses to the matches, or at the `start` sets them to the identity, and moves the sources.
  std::function<void(const tune::Trial&, const Alignment&, bool start)> move_sources;
};

// `per_launch` clouds are worked on at a time, which bounds the scratch memory.
inline tune::Launch make_launch(tune::Trial& setup, const Workload& workload, int per_launch,
                                const Searcher& searcher, const Steps& steps) {
  const std::size_t rows = static_cast<std::size_t>(per_launch) * workload.points;
  const bool icp = workload.op == Op::icp;
  float* moved = icp ? setup.scratch<float>("moved", 3 * rows) : nullptr;
  std::int32_t* matches = icp ? setup.scratch<std::int32_t>("matches", rows) : nullptr;
  return [=](tune::Trial& trial) {
    for (int first = 0; first < workload.clouds; first += per_launch) {
      const Search search = workload.search_for(trial, first, std::min(per_launch, workload.clouds - first));
      if (!icp) {
        searcher(trial, search);
        if (workload.op == Op::knn) continue;
        trial.step("gather");
        steps.gather_edges(trial, search, workload.edges_of(trial, first));
        continue;
      }
      Alignment alignment{search, search.queries, moved, trial[workload.poses] + first * pose_numbers};
      alignment.search.queries.values = moved;
      alignment.search.neighbours = matches;
      for (int iteration = 0; iteration <= workload.iterations; ++iteration) {
        alignment.search.repeat = iteration > 1;
        if (iteration > 0) searcher(trial, alignment.search);
        trial.step("fit");
        steps.move_sources(trial, alignment, iteration == 0);
      }
    }
  };
}

inline Index make_index(tune::Trial& setup, const std::string& name, int clouds, int points, int leaf) {
  Index index{leaf, common::ceil_div(points, leaf)};
  index.points =
      setup.scratch<Point>(name + " points", static_cast<std::size_t>(clouds) * index.leaves * leaf);
  index.boxes = setup.scratch<Box>(name + " boxes",
                                   static_cast<std::size_t>(clouds) * (index.leaves + index.branches()));
  return index;
}

}  // namespace registration
