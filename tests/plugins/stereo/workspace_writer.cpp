// Writes the built-in scene as the files of a COLMAP workspace.
#include "tests/plugins/stereo/workspace_writer.hpp"

#include <Eigen/Geometry>

#include "base/random.hpp"
#include "plugins/stereo/files/map_file.hpp"
#include "plugins/stereo/synthetic.hpp"
#include "tests/plugins/stereo/image_writer.hpp"

namespace stereo::test {
namespace {

std::array<double, 7> pose_numbers(const Pose& pose) {
  Eigen::Matrix3d rotation;
  for (int i = 0; i < 3; ++i) rotation.row(i) << pose.rows.at(i).x, pose.rows.at(i).y, pose.rows.at(i).z;
  const Eigen::Quaterniond q(rotation);
  return {q.w(), q.x(), q.y(), q.z(), pose.translation.x, pose.translation.y, pose.translation.z};
}

std::vector<double> parameters(const Camera& camera, bool simple) {
  return simple ? std::vector{camera.fx, camera.cx, camera.cy}
                : std::vector{camera.fx, camera.fy, camera.cx, camera.cy};
}

std::vector<Vector> points_of(const Scene& scene) {
  const View& view = scene.views[0];
  std::vector<Vector> points;
  for (int row = 4; row < view.camera.height; row += 16) {
    for (int column = 4; column < view.camera.width; column += 16) {
      points.push_back(
          view.pose.to_world(scene.tasks[0].truth.at(column, row) * view.camera.ray(column, row)));
    }
  }
  return points;
}

template <class... Values>
void put(std::string& bytes, const Values&... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

Eigen::Isometry3d random_motion(tune::Random& random) {
  const auto number = [&] { return static_cast<double>(random.below(2000)) / 1000 - 0.9995; };
  const Eigen::Quaterniond turn{number(), number(), number(), number()};
  return Eigen::Translation3d{number(), number(), number()} * turn.normalized();
}

Eigen::Isometry3d motion_of(const Pose& pose) {
  const auto [w, x, y, z, tx, ty, tz] = pose_numbers(pose);
  return Eigen::Translation3d(tx, ty, tz) * Eigen::Quaterniond(w, x, y, z);
}

// The records of a rigs or frames file, in either form.
struct RecordWriter {
  bool binary = false;
  std::uint64_t count = 0;
  std::string bytes = {};

  template <class T>
  void number(T value) {
    if (binary) {
      put(bytes, value);
    } else {
      bytes += fmt::format("{} ", value);
    }
  }
  void sensor(bool is_camera, std::uint32_t id) {
    if (binary) {
      put(bytes, is_camera ? 0 : 1);
    } else {
      bytes += is_camera ? "CAMERA " : "IMU ";
    }
    number(id);
  }
  void motion(const Eigen::Isometry3d& motion) {
    const Eigen::Quaterniond q(motion.linear());
    const Eigen::Vector3d t = motion.translation();
    for (const double value : {q.w(), q.x(), q.y(), q.z(), t.x(), t.y(), t.z()}) number(value);
  }
  void end_record() {
    ++count;
    if (!binary) bytes += '\n';
  }
  [[nodiscard]] std::string file() const {
    std::string start;
    if (binary) put(start, count);
    return start + bytes;
  }
};

}  // namespace

Files text_model(const Scene& scene, bool with_poses) {
  std::string cameras = "# Cameras\n";
  std::string images = "# Images\n";
  std::string track;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const View& view = scene.views[i];
    cameras += fmt::format("{} {} {} {}", i + 1, i % 2 == 1 ? "SIMPLE_PINHOLE" : "PINHOLE", view.camera.width,
                           view.camera.height);
    for (const double value : parameters(view.camera, i % 2 == 1)) cameras += fmt::format(" {}", value);
    cameras += '\n';
    images += std::to_string(i + 10);
    for (const double value : pose_numbers(with_poses ? view.pose : Pose()))
      images += fmt::format(" {}", value);
    images += fmt::format(" {} {}\n{}\n", i + 1, view.name, i % 2 == 1 ? "" : "1.5 2.5 -1");
    track += fmt::format(" {} 0", i + 10);
  }
  std::string points;
  int id = 0;
  for (const Vector& point : points_of(scene))
    points += fmt::format("{} {} {} {} 9 9 9 0.5{}\n", ++id, point.x, point.y, point.z, track);
  return {{"sparse/cameras.txt", cameras}, {"sparse/images.txt", images}, {"sparse/points3D.txt", points}};
}

Files binary_model(const Scene& scene, bool with_poses) {
  std::string cameras;
  std::string images;
  std::string track;
  for (std::string* bytes : {&cameras, &images, &track}) put(*bytes, scene.views.size());
  for (std::uint32_t i = 0; i < scene.views.size(); ++i) {
    const View& view = scene.views[i];
    put(cameras, i + 1, 1 - i % 2, std::int64_t{view.camera.width}, std::int64_t{view.camera.height});
    for (const double value : parameters(view.camera, i % 2 == 1)) put(cameras, value);
    put(images, i + 10, pose_numbers(with_poses ? view.pose : Pose()), i + 1);
    images += view.name + '\0';
    put(images, std::uint64_t{1}, 1.5, 2.5, std::int64_t{-1});
    put(track, i + 10, 0);
  }
  std::string points;
  put(points, points_of(scene).size());
  for (const Vector& point : points_of(scene)) {
    put(points, points.size(), point, std::array<char, 3>{}, 0.5);
    points += track;
  }
  return {{"sparse/cameras.bin", cameras}, {"sparse/images.bin", images}, {"sparse/points3D.bin", points}};
}

Files rig_model(const Scene& scene, bool binary, std::uint64_t seed) {
  tune::Random random(seed);
  RecordWriter rigs{.binary = binary};
  RecordWriter frames{.binary = binary};
  const auto views = static_cast<std::uint32_t>(scene.views.size());
  for (std::uint32_t first = 0, cameras = 0; first < views; first += cameras) {
    cameras = 1 + static_cast<std::uint32_t>(random.below(views - first));
    // An IMU is the reference sensor, or else the last one and without a pose. Its ids are a camera's and an
    // image's.
    const bool starts_with_imu = random.below(2) == 0;
    const Eigen::Isometry3d rig_from_world =
        starts_with_imu ? random_motion(random) : motion_of(scene.views[first].pose);
    rigs.number(first + 7);
    rigs.number(cameras + 1);
    frames.number(first + 3);
    frames.number(first + 7);
    frames.motion(rig_from_world);
    frames.number(cameras + 1);
    frames.sensor(false, 1);
    frames.number(std::uint64_t{10});
    if (starts_with_imu) rigs.sensor(false, 1);
    for (std::uint32_t view = first; view < first + cameras; ++view) {
      frames.sensor(true, view + 1);
      frames.number(std::uint64_t{view} + 10);
      rigs.sensor(true, view + 1);
      if (view == first && !starts_with_imu) continue;
      rigs.number(std::uint8_t{1});
      rigs.motion(motion_of(scene.views[view].pose) * rig_from_world.inverse());
    }
    if (!starts_with_imu) {
      rigs.sensor(false, 1);
      rigs.number(std::uint8_t{0});
    }
    rigs.end_record();
    frames.end_record();
  }
  Files files = binary ? binary_model(scene, false) : text_model(scene, false);
  const std::string extension = binary ? ".bin" : ".txt";
  files["sparse/rigs" + extension] = rigs.file();
  files["sparse/frames" + extension] = frames.file();
  return files;
}

Files images_and_pairings(const Scene& scene) {
  Files files;
  for (const View& view : scene.views) {
    files["images/" + view.name] =
        encode_image(view.image, {.format = view.name.ends_with(".png") ? "PNG" : "JPEG"});
    files["stereo/patch-match.cfg"] += view.name + "\n__all__\n";
  }
  const DepthMap& truth = scene.tasks[0].truth;
  files["ground_truth/" + scene.views[0].name + ".bin"] =
      map_heading(truth.width, truth.height, 1)
          .append(reinterpret_cast<const char*>(truth.values.data()), sizeof(float) * truth.values.size());
  return files;
}

const Scene& small_scene() {
  static const Scene scene = [] {
    Scene rendered = render_scene(128, 96, 1);
    rendered.views[1].name = "rig 1/côté gauche.jpg";
    rendered.views[2].name = "rig 1/right.JPG";
    return rendered;
  }();
  return scene;
}

}  // namespace stereo::test
