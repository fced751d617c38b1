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

  [[nodiscard]] std::size_t searches() const { return epochs.size() + (is_job ? 1 : 0); }
  [[nodiscard]] std::size_t first_unit_of(std::size_t search) const { return is_job ? 0 : search * samples; }
};

// Without buffers, it serves to declare variants.
Workload outline(Training training, Shape shape);

Workload declare_workload(tune::Problem& problem, Training training, Table data, std::vector<float> codebook,
                          bool is_job);

}  // namespace som
