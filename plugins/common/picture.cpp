// Colours and PNG files.
#include "plugins/common/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace common {

Colour ramp_colour(float level) {
  static constexpr std::array<Colour, 5> stops{
      {{30, 25, 95}, {40, 95, 160}, {35, 160, 145}, {150, 205, 80}, {255, 240, 130}}};
  const float position = std::clamp(level, 0.0F, 0.9999F) * (stops.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c) {
    colour.at(c) = static_cast<std::uint8_t>(
        std::lerp(stops.at(below).at(c), stops.at(below + 1).at(c), position - static_cast<float>(below)));
  }
  return colour;
}

std::string encode_png(std::size_t width, std::span<const Colour> pixels) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = static_cast<png_uint_32>(width);
  png.height = static_cast<png_uint_32>(pixels.size() / width);
  png.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = 2 * sizeof(Colour) * pixels.size() + 4096;
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(static_cast<const char*>(png.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace common
