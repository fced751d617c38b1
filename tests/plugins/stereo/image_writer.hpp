// Encodes images in the formats and styles that a workspace may hold.
#pragma once

#include "plugins/stereo/scene.hpp"

namespace stereo::test {

enum class Colours : std::uint8_t { grey, rgb, alpha, palette, cmyk, ycbcr };

struct ImageStyle {
  std::string format;  // As GraphicsMagick names it, or "JP2", "J2K" or "EXR".
  Colours colours = Colours::grey;
  unsigned bits = 8;
  bool interlaced = false;   // Progressive in a JPEG, planar in a TIFF.
  bool compressed = false;   // Where the format has the choice.
  int orientation = 1;       // A TIFF's tag.
  std::string options = {};  // As "tiff:tile-geometry=32x32".
  int white = 255 * 257;     // Of 16-bit samples. In OpenEXR that much is 1.
  bool holds_jpeg = false;   // A TIFF's compression.
};

std::string encode_image(const GreyImage& image, const ImageStyle& style);

}  // namespace stereo::test
