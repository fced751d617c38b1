// Depth and normal maps as COLMAP stores them, and depth maps as pictures.
#include "plugins/stereo/files/map_file.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "plugins/common/picture.hpp"

namespace stereo {

std::string map_heading(int width, int height, int channels) {
  return fmt::format("{}&{}&{}&", width, height, channels);
}

DepthMap decode_depth_map(const File& file) {
  std::array<int, 3> shape{};
  const char* next = file.bytes.data();
  const char* const end = next + file.bytes.size();
  for (int& size : shape) {
    next = std::from_chars(next, end, size).ptr;
    if (size < 1 || next == end || *next != '&')
      refuse(file.name, "it does not start with 'width&height&channels&'");
    ++next;
  }
  const std::size_t count = static_cast<std::size_t>(shape[0]) * static_cast<std::size_t>(shape[1]);
  if (shape[2] != 1 || std::cmp_not_equal(count * sizeof(float), end - next)) {
    refuse(file.name, "it claims {}x{}x{} floats in {} bytes, which is no whole depth map", shape[0],
           shape[1], shape[2], end - next);
  }
  DepthMap map{shape[0], shape[1], std::vector<float>(count)};
  std::memcpy(map.values.data(), next, count * sizeof(float));
  std::ranges::replace_if(map.values, [](float depth) { return !std::isfinite(depth) || depth < 0; }, 0.0F);
  return map;
}

std::string depth_picture(int width, std::span<const float> depths) {
  std::vector<float> known;
  std::ranges::copy_if(depths, std::back_inserter(known), [](float depth) { return depth > 0; });
  std::ranges::sort(known);
  // A few outliers must not use up the colours.
  const float near = known.empty() ? 1 : 1 / known[known.size() / 50];
  const float far = known.empty() ? 0 : 1 / known[known.size() - 1 - known.size() / 50];
  std::vector<common::Colour> pixels(depths.size());
  for (std::size_t i = 0; i < depths.size(); ++i) {
    if (!(depths[i] > 0)) continue;
    const float nearness = near > far ? (1 / depths[i] - far) / (near - far) : 1;
    pixels[i] = common::ramp_colour(nearness);
  }
  return common::encode_png(width, pixels);
}

}  // namespace stereo
