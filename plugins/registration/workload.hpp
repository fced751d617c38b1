// The problem: nearest neighbours within clouds, their edge features, or ICP between pairs of clouds.
#pragma once

#include <tune/problem.hpp>

#include <array>

#include "plugins/registration/search.hpp"

namespace registration {

enum class Op : std::uint8_t { knn, edges, icp };

struct Task {
  Op op = Op::knn;
  int clouds = 1;
  int channels = 3;
  int points = 0;
  int target_points = 0;
  int k = 1;
  int iterations = 0;
  float max_squared_distance = 0;  // The square of ICP's largest distance.
  // What was subtracted from the scans' coordinates, so that single precision holds them.
  std::array<double, 3> source_origin{};
  std::array<double, 3> target_origin{};

  [[nodiscard]] std::size_t rows() const { return static_cast<std::size_t>(clouds) * points; }
  [[nodiscard]] Clouds as_sources(const float* values) const { return {values, clouds, channels, points}; }
  [[nodiscard]] Clouds as_targets(const float* values) const {
    return {values, clouds, channels, target_points};
  }
};

struct Workload : Task {
  tune::Input<float> sources;
  tune::Input<float> targets;  // The same as the sources, except in ICP.
  tune::Output<std::int32_t> neighbours;
  tune::Output<float> edges;  // [cloud][channel of (neighbour - point, point)][point][rank].
  tune::Output<double> poses;
  tune::Output<double> path;  // The poses that the iterations started from: [iteration][cloud][element].

  // For `count` clouds from `first` on, with its result where knn and edges want it.
  [[nodiscard]] Search search_for(const tune::Trial& trial, int first, int count) const;
  [[nodiscard]] float* edges_of(const tune::Trial& trial, int cloud) const;
};

Workload declare_workload(tune::Problem& problem, const Task& task, std::vector<float> sources,
                          std::vector<float> targets);

}  // namespace registration
