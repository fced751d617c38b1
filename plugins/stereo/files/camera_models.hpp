// COLMAP's camera models, and when one of them is a pinhole.
#pragma once

#include <span>

#include "plugins/stereo/files/input.hpp"

namespace stereo {

// Its parameters are the focal lengths, the principal point, and then the coefficients of distortion.
struct CameraModel {
  std::string_view name;
  std::size_t focal_lengths = 0;
  std::size_t coefficients = 0;
  // Whether it is a pinhole once its coefficients are zero. A fisheye's radius then still grows with the
  // angle, not with its tangent.
  bool is_perspective = true;

  [[nodiscard]] std::size_t parameter_count() const { return focal_lengths + 2 + coefficients; }
  // By the test with which `colmap image_undistorter` leaves a camera as it is.
  [[nodiscard]] bool has_distortion(std::span<const double> parameters) const;
};

// Both throw tune::BadInput.
const CameraModel& camera_model_named(const std::string& place, std::string_view name);
const CameraModel& camera_model_numbered(const std::string& place, std::uint32_t id);

}  // namespace stereo
