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
  // The first so many views are trained by the reference too: as many as it has time for, and can predict.
  [[nodiscard]] std::size_t followed_views() const;
  [[nodiscard]] double loss_of(const Model& model, std::size_t view) const;
};

struct Trained {
  std::vector<double> losses;  // Of the followed views.
  std::vector<double> loss_tolerances;
  // These two only if all were followed.
  std::vector<float> values;
  std::vector<double> variances;
};

Trained train(const Training& training);

}  // namespace splat
