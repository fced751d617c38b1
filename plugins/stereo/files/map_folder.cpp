// The maps under a job's `stereo/` folder.
#include "plugins/stereo/files/map_folder.hpp"

#include <algorithm>
#include <fstream>

#include "base/files.hpp"
#include "plugins/stereo/files/map_file.hpp"

namespace stereo {
namespace {

// Ends the stamp of maps that are in the folder's record of written files.
constexpr const char* recorded_mark = " recorded";

std::uintmax_t map_bytes(const Camera& camera, int channels) {
  return map_heading(camera.width, camera.height, channels).size() +
         sizeof(float) * channels * camera.pixels();
}

// As a loss of power can leave one. It is of no use to anyone.
bool is_cut_short(const std::filesystem::path& path, const Camera& camera, int channels) {
  std::error_code absent;
  const std::uintmax_t size = file_size(path, absent);
  const std::string heading = map_heading(camera.width, camera.height, channels);
  return !absent && size < map_bytes(camera, channels) &&
         heading.starts_with(tune::read_file_part(path, 0, heading.size()));
}

}  // namespace

std::string map_name(const std::string& view, bool geometric) {
  return view + (geometric ? ".geometric" : ".photometric");
}

std::filesystem::path MapFolder::map_path(const std::string& name, int channels) const {
  return root_ / (channels == 1 ? "depth_maps" : "normal_maps") / (name + ".bin");
}

void MapFolder::claim(const std::string& name, const Camera& camera, bool with_picture,
                      bool may_replace) const {
  std::error_code no_stamp;
  const std::filesystem::file_time_type stamped = last_write_time(stamp_path(name), no_stamp);
  // Release 0.1 kept no record of what it wrote, but it wrote a stamp of one word after each map.
  std::string stamp;
  std::getline(std::ifstream(stamp_path(name)), stamp);
  const bool is_unrecorded = !no_stamp && !stamp.ends_with(recorded_mark);
  for (const int channels : {1, 3}) {
    std::error_code no_map;
    const bool is_vouched_for = is_unrecorded && last_write_time(map_path(name, channels), no_map) <= stamped;
    const bool is_our_stump = !no_stamp && is_cut_short(map_path(name, channels), camera, channels);
    job_.claim_output(map_path(name, channels), may_replace || is_vouched_for || is_our_stump);
  }
  job_.claim_output(stamp_path(name), true);
  if (with_picture) job_.claim_output(picture_path(name), may_replace || is_unrecorded);
}

bool MapFolder::holds(const std::string& name, const Camera& camera, const std::string& stamp) const {
  std::string stored;
  std::ifstream(stamp_path(name)) >> stored;
  return !stamp.empty() && stored == stamp && std::ranges::all_of(std::array{1, 3}, [&](int channels) {
    std::error_code absent;
    return file_size(map_path(name, channels), absent) == map_bytes(camera, channels);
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
    std::string bytes = map_heading(camera.width, camera.height, channels);
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    job_.write_file(map_path(name, channels), bytes);
  }
  if (!stamp.empty()) job_.write_file(stamp_path(name), stamp + recorded_mark + '\n');
}

void MapFolder::write_picture(const std::string& name, const Camera& camera,
                              std::span<const float> depths) const {
  job_.write_file(picture_path(name), depth_picture(camera.width, depths));
}

}  // namespace stereo
