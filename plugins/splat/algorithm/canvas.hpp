// The image that a strip is drawn into, and where the backward pass gets that image's gradient.
#pragma once

#include "plugins/splat/algorithm/splat.hpp"

namespace splat {

// What one CUDA thread or one CPU task adds to a view's record.
struct PartialRecord {
  float loss = 0;
  std::uint64_t checksum = 0;
};

struct Canvas {
  int width = 0;
  int height = 0;
  float* image = nullptr;
  Range stored{0, 0};  // The rows that `image` holds.
  // Either the image's gradient, or a photo and the view's record.
  const float* gradient = nullptr;
  const std::uint8_t* photo = nullptr;
  double* record = nullptr;

  [[nodiscard]] TUNE_HOST_DEVICE float& at(int channel, int x, int y) const {
    return image[(static_cast<std::size_t>(channel) * stored.size() + y - stored.first) * width + x];
  }

  // The loss's derivative by one value of the image. With a photo the loss is the mean absolute difference,
  // and this value's terms are added to `partial`.
  [[nodiscard]] TUNE_HOST_DEVICE float gradient_at(int channel, int x, int y, PartialRecord& partial) const {
    const std::size_t index = (static_cast<std::size_t>(channel) * height + y) * width + x;
    if (photo == nullptr) return gradient[index];
    const float weight = 1 / (3 * static_cast<float>(width) * static_cast<float>(height));
    const float difference = at(channel, x, y) - static_cast<float>(photo[index]) * (1.0F / 255);
    partial.loss += weight * fabsf(difference);
    partial.checksum += checksum_term(index, photo[index]);
    return difference > 0 ? weight : -weight;
  }
};

}  // namespace splat
