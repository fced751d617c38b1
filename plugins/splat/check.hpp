// Judges pictures, gradients and trainings.
//
// Each check reads what its `expected_` function wrote. It returns the largest share of a limit that the
// output uses, or throws tune::Wrong.
#pragma once

#include <tune/stage.hpp>

#include "plugins/splat/reference/training.hpp"

namespace splat {

// With gradients, unless `image_gradient` is empty.
std::vector<float> expected_picture(const Model& model, const Camera& camera,
                                    std::span<const float> image_gradient);
double check_image(const tune::Stage& stage, const Camera& camera, std::span<const float> image,
                   std::span<const float> expected);
double check_gradients(const tune::Stage& stage, const Model& gradients, const Camera& camera,
                       std::span<const float> expected);

std::vector<double> expected_training(const Training& training);
double check_training(const tune::Stage& stage, const Training& training, const Model& trained,
                      std::span<const double> records, std::span<const double> expected);

}  // namespace splat
