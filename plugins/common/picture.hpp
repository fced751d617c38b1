// Pictures for people to look at.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace common {

using Colour = std::array<std::uint8_t, 3>;

// From dark blue at 0 to yellow at 1. Lightness rises steadily, so that the order survives in grey and for
// the colour-blind.
Colour ramp_colour(float level);

std::string encode_png(std::size_t width, std::span<const Colour> pixels);

}  // namespace common
