// The picture that a strip is drawn into, and what the backward pass holds it against.
#pragma once

#include "plugins/splat/algorithm/splat.hpp"

namespace splat {

// One lane's or one task's part of a view's record.
struct Tally {
  float loss = 0;
  std::uint64_t checksum = 0;
};

struct Canvas {
  int width = 0;
  int height = 0;
  float* image = nullptr;
  Span stored{0, 0};  // The rows that `image` holds.
  // Either the image's gradient, or a photo and the view's record.
  const float* gradient = nullptr;
  const std::uint8_t* photo = nullptr;
  double* record = nullptr;

  [[nodiscard]] TUNE_HOST_DEVICE float& at(int channel, int x, int y) const {
    return image[(static_cast<std::size_t>(channel) * stored.size() + y - stored.first) * width + x];
  }

  [[nodiscard]] TUNE_HOST_DEVICE float gradient_at(int channel, int x, int y, Tally& tally) const {
    const std::size_t place = (static_cast<std::size_t>(channel) * height + y) * width + x;
    if (photo == nullptr) return gradient[place];
    const float share = 1 / (3 * static_cast<float>(width) * static_cast<float>(height));
    const float difference = at(channel, x, y) - static_cast<float>(photo[place]) * (1.0F / 255);
    tally.loss += share * fabsf(difference);
    tally.checksum += checksum_term(place, photo[place]);
    return difference > 0 ? share : -share;
  }
};

}  // namespace splat
