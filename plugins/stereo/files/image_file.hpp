// Decodes JPEG and PNG files to grey, and shrinks images.
#pragma once

#include "plugins/stereo/files/input.hpp"
#include "plugins/stereo/scene.hpp"

namespace stereo {

// The format is told by the contents, not the name. The size is checked against `camera` before anything
// is allocated. Throws tune::BadInput.
GreyImage decode_image(const File& file, const Camera& camera);

// Averages over each new pixel's area.
GreyImage shrink(const GreyImage& image, int width, int height);

}  // namespace stereo
