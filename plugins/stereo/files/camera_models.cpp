// COLMAP's camera models, and when one of them is a pinhole.
#include "plugins/stereo/files/camera_models.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace stereo {
namespace {

constexpr double max_zero_coefficient = 1e-8;

// In the order of their ids. An equirectangular camera's two parameters are its size.
constexpr auto camera_models = std::to_array<CameraModel>({{"SIMPLE_PINHOLE", 1, 0, true},
                                                           {"PINHOLE", 2, 0, true},
                                                           {"SIMPLE_RADIAL", 1, 1, true},
                                                           {"RADIAL", 1, 2, true},
                                                           {"OPENCV", 2, 4, true},
                                                           {"OPENCV_FISHEYE", 2, 4, false},
                                                           {"FULL_OPENCV", 2, 8, true},
                                                           {"FOV", 2, 1, true},
                                                           {"SIMPLE_RADIAL_FISHEYE", 1, 1, false},
                                                           {"RADIAL_FISHEYE", 1, 2, false},
                                                           {"THIN_PRISM_FISHEYE", 2, 8, false},
                                                           {"RAD_TAN_THIN_PRISM_FISHEYE", 2, 12, false},
                                                           {"SIMPLE_DIVISION", 1, 1, true},
                                                           {"DIVISION", 2, 1, true},
                                                           {"SIMPLE_FISHEYE", 1, 0, false},
                                                           {"FISHEYE", 2, 0, false},
                                                           {"EUCM", 2, 2, true},
                                                           {"EQUIRECTANGULAR", 0, 0, false}});

[[noreturn]] void refuse_camera_model(const std::string& place, std::string_view name) {
  refuse(place,
         "the camera model {} is not among COLMAP 4.1's; stereo needs pinhole cameras, such as PINHOLE",
         name.substr(0, 40));
}

}  // namespace

bool CameraModel::has_distortion(std::span<const double> parameters) const {
  return std::ranges::any_of(parameters.last(coefficients),
                             [](double value) { return std::abs(value) > max_zero_coefficient; });
}

const CameraModel& camera_model_named(const std::string& place, std::string_view name) {
  for (const CameraModel& model : camera_models) {
    if (model.name == name) return model;
  }
  refuse_camera_model(place, name);
}

const CameraModel& camera_model_numbered(const std::string& place, std::uint32_t id) {
  if (id >= camera_models.size()) refuse_camera_model(place, fmt::format("number {}", id));
  return camera_models.at(id);
}

}  // namespace stereo
