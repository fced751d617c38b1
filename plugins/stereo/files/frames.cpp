// Poses as COLMAP keeps them since 3.12.
#include "plugins/stereo/files/frames.hpp"

#include <algorithm>

namespace stereo {

Pose pose_from(const std::string& place, const PoseNumbers& numbers) {
  const auto [qw, qx, qy, qz, tx, ty, tz] = numbers;
  const double norm = std::sqrt(qw * qw + qx * qx + qy * qy + qz * qz);
  if (!std::ranges::all_of(numbers, is_sane) || norm < 1e-6)
    refuse(place, "the pose is not a rotation and a finite translation");
  const double w = qw / norm;
  const double x = qx / norm;
  const double y = qy / norm;
  const double z = qz / norm;
  return {.rows = {{{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
                    {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
                    {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}},
          .translation = {tx, ty, tz}};
}

void Frames::add_camera(const std::string& place, std::int64_t rig, std::int64_t camera,
                        const std::optional<Pose>& camera_from_rig) {
  if (!cameras_.emplace(std::pair(rig, camera), camera_from_rig).second)
    refuse(place, "camera {} of rig {} is listed twice", camera, rig);
}

void Frames::add_shot(const std::string& place, const Shot& shot) {
  if (!shots_.emplace(shot.image, shot).second) refuse(place, "image {} is in two frames", shot.image);
  if (cameras_.empty()) {
    const std::int64_t first_camera = only_cameras_.emplace(shot.rig, shot.camera).first->second;
    if (first_camera != shot.camera)
      refuse(place, "rig {} has several cameras, but there is no rigs file that places them", shot.rig);
  } else if (!cameras_.contains({shot.rig, shot.camera})) {
    refuse(place, "the rigs file has no camera {} in rig {}", shot.camera, shot.rig);
  }
}

Pose Frames::pose_of(const std::string& place, std::int64_t image, std::int64_t camera) const {
  const char* const way_out = "mend the frames and rigs files, or remove both to use the images file's poses";
  if (!shots_.contains(image)) refuse(place, "image {} is in no frame; {}", image, way_out);
  const Shot& shot = shots_.at(image);
  if (shot.camera != camera)
    refuse(place, "image {} has camera {}, but camera {} in its frame; {}", image, camera, shot.camera,
           way_out);
  if (cameras_.empty()) return shot.rig_from_world;
  const std::optional<Pose>& camera_from_rig = cameras_.at({shot.rig, camera});
  if (!camera_from_rig) refuse(place, "camera {} has no pose in rig {}; {}", camera, shot.rig, way_out);
  Pose pose{.translation = camera_from_rig->to_camera(shot.rig_from_world.translation)};
  for (std::size_t row = 0; row < pose.rows.size(); ++row)
    pose.rows.at(row) = shot.rig_from_world.unrotate(camera_from_rig->rows.at(row));
  return pose;
}

}  // namespace stereo
