// The maps under a job's `stereo/` folder.
#include "plugins/stereo/files/map_folder.hpp"

#include <algorithm>
#include <fstream>

#include "plugins/common/files.hpp"
#include "plugins/stereo/files/map_file.hpp"

namespace stereo {

std::string map_name(const std::string& view, bool geometric) {
  return view + (geometric ? ".geometric" : ".photometric");
}

std::filesystem::path MapFolder::map_path(const std::string& name, int channels) const {
  return root_ / (channels == 1 ? "depth_maps" : "normal_maps") / (name + ".bin");
}

bool MapFolder::holds(const std::string& name, const Camera& camera, const std::string& stamp) const {
  std::string stored;
  std::ifstream(stamp_path(name)) >> stored;
  return !stamp.empty() && stored == stamp && std::ranges::all_of(std::array{1, 3}, [&](int channels) {
    std::error_code absent;
    return file_size(map_path(name, channels), absent) ==
           map_heading(camera.width, camera.height, channels).size() +
               sizeof(float) * channels * camera.pixels();
  });
}

std::vector<float> MapFolder::read(const std::string& name, const Camera& camera, int channels) const {
  std::ifstream file(map_path(name, channels), std::ios::binary);
  const std::string expected = map_heading(camera.width, camera.height, channels);
  std::string heading(expected.size(), '\0');
  std::vector<float> values(channels * camera.pixels());
  file.read(heading.data(), std::ssize(heading))
      .read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(sizeof(float) * values.size()));
  if (!file || heading != expected ||
      !std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    refuse(map_path(name, channels).string(),
           "it is no longer the map that was written; delete it, and run the job again");
  return values;
}

DepthMap MapFolder::depths(const std::string& name, const Camera& camera) const {
  return {camera.width, camera.height, read(name, camera, 1)};
}

std::vector<float> MapFolder::normals(const std::string& name, const Camera& camera) const {
  return read(name, camera, 3);
}

void MapFolder::write(const std::string& name, const Camera& camera, std::span<const float> depths,
                      std::span<const float> normals, const std::string& stamp) const {
  std::error_code absent;
  remove(stamp_path(name), absent);
  for (const int channels : {3, 1}) {
    const std::span<const float> values = channels == 1 ? depths : normals;
    common::write_file(map_path(name, channels), map_heading(camera.width, camera.height, channels),
                       {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  if (!stamp.empty()) common::write_file(stamp_path(name), stamp + '\n');
}

void MapFolder::write_picture(const std::string& name, const Camera& camera,
                              std::span<const float> depths) const {
  common::write_file(root_ / "depth_pictures" / (name + ".png"), depth_picture(camera.width, depths));
}

}  // namespace stereo
