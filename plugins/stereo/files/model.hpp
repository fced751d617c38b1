// A COLMAP sparse model: cameras, posed images, and points with the images that see them.
#pragma once

#include <map>

#include "plugins/stereo/files/input.hpp"
#include "plugins/stereo/scene.hpp"

namespace stereo {

inline constexpr int min_image_side = 16;
inline constexpr int max_image_side = 16384;

struct Model {
  struct Image {
    std::string name;  // Relative, and never climbing out of its folder.
    Camera camera;
    Pose pose;
    std::vector<std::size_t> points;
  };
  struct Point {
    Vector position;
    std::vector<std::size_t> images;
  };

  std::vector<Image> images;
  std::vector<Point> points;
  std::map<std::string, std::size_t, std::less<>> by_name;
};

struct ModelFiles {
  File cameras;
  File images;
  File points;
};

// Both throw tune::BadInput.
Model parse_binary_model(const ModelFiles& files);
Model parse_text_model(const ModelFiles& files);

// Checks records as either parser finds them. `place` is for errors.
class ModelBuilder {
 public:
  // How many parameters a camera model has. Refuses one with distortion.
  static std::size_t parameter_count(const std::string& place, std::string_view camera_model);

  void add_camera(const std::string& place, std::int64_t id, std::int64_t width, std::int64_t height,
                  const std::vector<double>& parameters);
  // `pose` is a quaternion (w, x, y, z) and a translation.
  void add_image(const std::string& place, std::int64_t id, const std::array<double, 7>& pose,
                 std::int64_t camera, std::string name);
  // Returns what is wrong with it, if anything: there are too many points to name each one's place.
  std::string add_point(Vector position, const std::vector<std::int64_t>& image_ids);

  Model finish(const std::string& place) &&;

 private:
  std::map<std::int64_t, Camera> cameras_;
  std::map<std::int64_t, std::size_t> image_index_;
  Model model_;
};

}  // namespace stereo
