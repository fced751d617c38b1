// Judges how the parameters moved in a training that is too long to compare number by number.
#pragma once

#include <span>
#include <vector>

#include "plugins/splat/reference/training.hpp"

namespace splat {

// For a sample of the Gaussians, how far the reference moved each parameter, or 0 if its gradient was too
// weak to be sure of. `trained` is from the training's trained_views().
std::vector<double> expected_moves(const Training& training, const Trained& trained);

// Returns the largest share of a limit that the model uses, or throws tune::Wrong.
double check_moves(const Training& training, const Model& trained, std::span<const double> expected);

}  // namespace splat
