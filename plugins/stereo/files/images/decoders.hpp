// The decoder of each format of photos, and what they share. All throw tune::BadInput.
#pragma once

#include <span>

#include "plugins/stereo/files/input.hpp"
#include "plugins/stereo/scene.hpp"

namespace stereo {

GreyImage decode_jpeg(const File& file, const Camera& camera);
GreyImage decode_png(const File& file, const Camera& camera);
GreyImage decode_jpeg2000(const File& file, const Camera& camera);
GreyImage decode_openexr(const File& file, const Camera& camera);
// `format` is GraphicsMagick's name for it, as "TIFF".
GreyImage decode_with_magick(const File& file, const Camera& camera, const std::string& format);

// A GraphicsMagick with 8-bit samples does not tell.
bool tiff_has_16_bits(std::string_view tiff);
// GraphicsMagick ignores the tag, as COLMAP does, except in the kinds of TIFF that it leaves to libtiff to
// convert, such as YCbCr. There it flips the image, or each strip or tile alone.
std::string without_tiff_orientation(std::string tiff);

void require_camera_size(const File& file, const Camera& camera, std::int64_t width, std::int64_t height);

// With the weights that JPEG uses.
inline float luma_of(float red, float green, float blue) {
  return 0.299F * red + 0.587F * green + 0.114F * blue;
}

// The white of 16-bit samples. Cameras put 8, 10, 12 or 14 bits into them as they are, so this is the least
// of those ranges that holds every value.
float white_of_16_bits(std::span<const float> luma);

// Values that are past `white`, negative or NaN are clipped.
GreyImage to_grey(const Camera& camera, std::span<const float> luma, float white);

}  // namespace stereo
