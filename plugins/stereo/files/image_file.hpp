// Decodes image files to grey, and shrinks images.
#pragma once

#include "plugins/stereo/files/input.hpp"
#include "plugins/stereo/scene.hpp"

namespace stereo {

// What decode_image() needs while it works.
inline constexpr std::size_t decoding_bytes_per_pixel = 20;

// The first image of the file, as it is stored: like COLMAP, this ignores alpha and the EXIF orientation. The
// size must be that of `camera`, and is checked before memory is spent. Throws tune::BadInput.
GreyImage decode_image(const File& file, const Camera& camera);

// Averages over each new pixel's area.
GreyImage shrink(const GreyImage& image, int width, int height);

}  // namespace stereo
