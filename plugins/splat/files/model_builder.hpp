// Collects the Gaussians that a reader decodes, and vets them.
#pragma once

#include <span>

#include "plugins/common/ply.hpp"
#include "plugins/splat/model_file.hpp"

namespace splat {

// Everything here throws tune::BadInput.
class ModelBuilder {
 public:
  // The file has `stored` coefficients for each channel, of which `wanted` are kept.
  ModelBuilder(std::string name, std::size_t gaussians, int stored, int wanted);

  // The f_rest properties that are kept, in the order of a Gaussian's numbers.
  [[nodiscard]] std::vector<std::string> harmonics_names() const;
  [[nodiscard]] int parameters() const { return model_.shape.parameters(); }

  // Takes a Gaussian's numbers as scene.hpp lays them out, and may change them.
  void add(std::span<double> numbers);
  void note(std::string_view text);
  ModelFile finish();

 private:
  std::string name_;
  int stored_;
  ModelFile model_;
  std::vector<float> by_gaussian_;
};

// For each channel, from the number of the f_rest properties.
int stored_coefficients(const common::Ply::Element& element, const std::string& name);

// The coefficient of degree 0 that gives a colour from 0 to 1.
double coefficient_for(double colour);
double logit(double opacity);

}  // namespace splat
