// Encodes images in the formats and styles that a workspace may hold.
#pragma once

#include "plugins/stereo/scene.hpp"

namespace stereo::test {

enum class Colours : std::uint8_t { grey, rgb, alpha, palette, cmyk };

struct ImageStyle {
  std::string format;  // As "TIFF".
  Colours colours = Colours::grey;
  unsigned bits = 8;
  bool interlaced = false;   // Progressive in a JPEG, planar in a TIFF.
  bool compressed = false;   // Where the format has the choice.
  int orientation = 1;       // A TIFF's tag.
  std::string options = {};  // As "tiff:tile-geometry=32x32".
};

std::string encode_image(const GreyImage& image, const ImageStyle& style);

}  // namespace stereo::test
