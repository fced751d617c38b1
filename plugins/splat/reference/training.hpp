// Training by the reference's gradients.
#pragma once

#include <span>
#include <vector>

#include "plugins/splat/scene.hpp"

namespace splat {

struct Training {
  Model start;
  std::vector<Camera> cameras;
  std::span<const std::uint8_t> photos;

  [[nodiscard]] std::span<const std::uint8_t> photo(std::size_t view) const {
    return photos.subspan(3 * cameras[view].pixels() * view, 3 * cameras[view].pixels());
  }
  // The first so many views are trained by the reference too: as many as it has time for.
  [[nodiscard]] std::size_t trained_views() const;
  // Of those, the first so many are followed: rounding has not yet taken two sound trainings apart.
  [[nodiscard]] std::size_t followed_views() const;
  [[nodiscard]] double loss_of(const Model& model, std::size_t view) const;
};

struct Trained {
  std::vector<double> losses;  // By view.
  std::vector<double> loss_tolerances;
  std::vector<float> values;
  std::vector<double> variances;
};

// On the first `views`. If more follow, the last of them gives only its loss, and no step is taken.
Trained train(const Training& training, std::size_t views);

}  // namespace splat
