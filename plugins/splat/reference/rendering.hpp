// The right picture and gradient, in double precision, each with how far a sound single-precision one may be
// from it.
#pragma once

#include <functional>
#include <vector>

#include "plugins/splat/scene.hpp"

namespace splat {

// Position, scale, rotation, opacity and colour.
constexpr int kinds = 5;

constexpr int kind_of(int number) {
  return number < rotation_at ? number / 3 : number < opacity_at ? 2 : number == opacity_at ? 3 : 4;
}

struct Rendering {
  std::vector<double> image;
  std::vector<float> pixel_leeway;
  std::vector<float> gradients;        // Laid out as the model.
  std::vector<float> gradient_leeway;  // By kind and Gaussian.
  double order_leeway = 0;             // Of the image's mean difference from anything.
};

// The loss's derivative by the image's value at a place.
using ImageSlope = std::function<double(std::size_t place, double value)>;

// Without a `slope` there are no gradients. Gaussians whose depths are closer than `depth_doubt` may change
// places, which gives the `order_leeway`.
Rendering render(const Model& model, const Camera& camera, const ImageSlope& slope = {},
                 double depth_doubt = 0);

}  // namespace splat
