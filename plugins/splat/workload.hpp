// The problem: a picture of a model, its gradient too, or a pass of training over many views.
#pragma once

#include <tune/problem.hpp>

#include "plugins/splat/scene.hpp"

namespace splat {

enum class Op : std::uint8_t { render, gradient, train };

struct Task {
  Op op = Op::render;
  Model shape;                  // Without values.
  std::vector<Camera> cameras;  // Only training has more than one.

  [[nodiscard]] Model model_at(const float* values) const {
    return {.values = values, .gaussians = shape.gaussians, .coefficients = shape.coefficients};
  }
  [[nodiscard]] std::size_t picture_size() const { return 3 * cameras.front().pixels(); }
};

struct Workload : Task {
  tune::Input<float> model;
  tune::Output<float> image;
  tune::Input<float> image_gradient;
  tune::Output<float> gradients;
  // Training has only these.
  tune::Output<float> trained;
  tune::Input<std::uint8_t> photos;
  tune::Output<double> records;

  explicit Workload(Task task) : Task(std::move(task)) {}
};

Workload declare_workload(tune::Problem& problem, const Task& task, std::vector<float> model);

}  // namespace splat
