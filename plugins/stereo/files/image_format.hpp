// Tells an image file's format, and refuses by name those that are not read.
#pragma once

#include "plugins/stereo/files/input.hpp"

namespace stereo {

// GraphicsMagick's name for it, as "JPEG". Only TGA, which has no signature, is told by the file's name.
// Throws tune::BadInput.
std::string image_format(const File& file);

}  // namespace stereo
