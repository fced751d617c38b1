// Checks a sparse model's records and links them up.
#include "plugins/stereo/files/model.hpp"

#include <algorithm>

namespace stereo {
namespace {

// Beyond this, products of coordinates leave single precision.
constexpr double max_magnitude = 1e12;

bool sane(double value) {
  return std::abs(value) <= max_magnitude;
}

Pose pose_from(const std::string& place, const std::array<double, 7>& p) {
  const double norm = std::sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2] + p[3] * p[3]);
  if (!std::ranges::all_of(p, sane) || norm < 1e-6)
    refuse(place, "the pose is not a rotation and a finite translation");
  const double w = p[0] / norm;
  const double x = p[1] / norm;
  const double y = p[2] / norm;
  const double z = p[3] / norm;
  return {{{{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
            {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
            {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}},
          {p[4], p[5], p[6]}};
}

// Output files are named after images.
bool stays_inside(const std::filesystem::path& name) {
  return name.has_filename() && name.is_relative() &&
         std::ranges::none_of(name, [](const auto& part) { return part == ".."; });
}

}  // namespace

std::size_t ModelBuilder::parameter_count(const std::string& place, std::string_view camera_model) {
  if (camera_model == "SIMPLE_PINHOLE") return 3;
  if (camera_model == "PINHOLE") return 4;
  refuse(place,
         "the camera model is {}, but stereo needs undistorted images (PINHOLE or SIMPLE_PINHOLE); run "
         "`colmap image_undistorter` and give its output folder as --input",
         camera_model.substr(0, 40));
}

void ModelBuilder::add_camera(const std::string& place, std::int64_t id, std::int64_t width,
                              std::int64_t height, const std::vector<double>& parameters) {
  if (std::min(width, height) < min_image_side || std::max(width, height) > max_image_side) {
    refuse(place, "camera {} is {}x{}, but each side must be from {} to {} pixels", id, width, height,
           min_image_side, max_image_side);
  }
  const std::size_t count = parameters.size();
  // SIMPLE_PINHOLE has one focal length for both axes.
  const Camera camera{.width = static_cast<int>(width),
                      .height = static_cast<int>(height),
                      .fx = parameters[0],
                      .fy = parameters[count - 3],
                      .cx = parameters[count - 2],
                      .cy = parameters[count - 1]};
  if (!std::ranges::all_of(parameters, sane) || std::min(camera.fx, camera.fy) < 1) {
    refuse(place, "camera {} must have finite parameters and a focal length of at least one pixel", id);
  }
  if (!cameras_.emplace(id, camera).second) refuse(place, "camera {} is listed twice", id);
}

void ModelBuilder::add_image(const std::string& place, std::int64_t id, const std::array<double, 7>& pose,
                             std::int64_t camera, std::string name) {
  std::ranges::replace(name, '\\', '/');
  if (name.size() > 1024 || name.find('\0') != std::string::npos || !stays_inside(name)) {
    refuse(place, "the image name '{}' must be a relative path inside images/", name.substr(0, 80));
  }
  if (!cameras_.contains(camera))
    refuse(place, "{} uses camera {}, which the cameras file does not have", name, camera);
  const bool is_new_id = image_index_.emplace(id, model_.images.size()).second;
  const bool is_new_name = model_.by_name.emplace(name, model_.images.size()).second;
  if (!is_new_id || !is_new_name) refuse(place, "image {} ({}) is listed twice", id, name);
  model_.images.push_back({.name = name, .camera = cameras_.at(camera), .pose = pose_from(place, pose)});
}

std::string ModelBuilder::add_point(Vector position, const std::vector<std::int64_t>& image_ids) {
  if (!sane(position.x) || !sane(position.y) || !sane(position.z)) return "a point's position is not finite";
  Model::Point point{.position = position};
  for (const std::int64_t id : image_ids) {
    const auto index = image_index_.find(id);
    if (index == image_index_.end())
      return fmt::format("a point is seen by image {}, which the images file does not have", id);
    std::vector<std::size_t>& seen = model_.images[index->second].points;
    if (!seen.empty() && seen.back() == model_.points.size()) continue;
    seen.push_back(model_.points.size());
    point.images.push_back(index->second);
  }
  model_.points.push_back(std::move(point));
  return {};
}

Model ModelBuilder::finish(const std::string& place) && {
  if (model_.images.size() < 2)
    refuse(place, "stereo needs at least two images, and the model has {}", model_.images.size());
  return std::move(model_);
}

}  // namespace stereo
