// The maps under a job's `stereo/` folder, each with a stamp that says what it was made from.
#pragma once

#include <tune/job.hpp>

#include <filesystem>
#include <span>

#include "plugins/stereo/scene.hpp"

namespace stereo {

// Everything here throws, and all but claim() may run on several threads.
class MapFolder {
 public:
  explicit MapFolder(const tune::Job& job) : job_(job), root_(job.output() / "stereo") {}

  // Ends the job if the view's files are another program's, unless the user lets them be replaced.
  void claim(const std::string& name, const Camera& camera, bool with_picture, bool may_replace) const;

  // `name` is as "a.jpg.photometric".
  [[nodiscard]] bool holds(const std::string& name, const Camera& camera, const std::string& stamp) const;
  [[nodiscard]] DepthMap depths(const std::string& name, const Camera& camera) const;
  [[nodiscard]] std::vector<float> normals(const std::string& name, const Camera& camera) const;

  // The stamp goes first and comes back last, so that it never vouches for other maps.
  void write(const std::string& name, const Camera& camera, std::span<const float> depths,
             std::span<const float> normals, const std::string& stamp) const;
  void write_picture(const std::string& name, const Camera& camera, std::span<const float> depths) const;

 private:
  [[nodiscard]] std::filesystem::path map_path(const std::string& name, int channels) const;
  [[nodiscard]] std::filesystem::path stamp_path(const std::string& name) const {
    return root_ / "stamps" / name;
  }
  [[nodiscard]] std::filesystem::path picture_path(const std::string& name) const {
    return root_ / "depth_pictures" / (name + ".png");
  }
  [[nodiscard]] std::vector<float> read(const std::string& name, const Camera& camera, int channels) const;

  const tune::Job& job_;
  std::filesystem::path root_;
};

std::string map_name(const std::string& view, bool geometric);

}  // namespace stereo
