// The problem: batch training of a self-organizing map.
#pragma once

#include <tune/problem.hpp>

#include "plugins/som/files/table.hpp"
#include "plugins/som/grid.hpp"

namespace som {

struct Training {
  Map map;
  std::vector<Neighbourhood> epochs;
};

struct Shape {
  std::size_t samples = 0;
  std::size_t features = 0;
};

struct Workload : Training, Shape {
  // A job wants only the samples' best units, on the trained map, which takes one more search. A check wants
  // those of every epoch.
  bool is_job = false;
  tune::Input<float> data;
  tune::Output<float> codebook;
  tune::Output<std::int32_t> best_units;
  std::vector<float> offsets;  // Of each feature. They are subtracted from the data and the codebook.

  [[nodiscard]] std::size_t searches() const {
    if (is_job) return epochs.size() + 1;
    return epochs.size();
  }

  // Where a search writes in `best_units`. A job's searches overwrite each other.
  [[nodiscard]] std::size_t best_units_offset(std::size_t search) const {
    if (is_job) return 0;
    return search * samples;
  }
};

// Without buffers, it serves to declare variants.
Workload outline(Training training, Shape shape);

Workload declare_workload(tune::Problem& problem, Training training, Table data, std::vector<float> codebook,
                          bool is_job);

}  // namespace som
