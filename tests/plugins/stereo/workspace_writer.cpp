// Writes the built-in scene as the files of a COLMAP workspace.
#include "tests/plugins/stereo/workspace_writer.hpp"

#include <png.h>
#include <Eigen/Geometry>
#include <cstdio>  // jpeglib.h needs it first.

#include <jpeglib.h>

#include "plugins/stereo/files/map_file.hpp"
#include "plugins/stereo/synthetic.hpp"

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

}  // namespace

std::string encode_png(const GreyImage& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png_alloc_size_t size = 2 * image.values.size() + 1000;
  std::string bytes(size, '\0');
  png_image_write_to_memory(&png, bytes.data(), &size, 0, image.values.data(), 0, nullptr);
  return bytes.substr(0, size);
}

std::string encode_jpeg(const GreyImage& image) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  std::string bytes(2 * image.values.size() + 1000, '\0');
  auto* data = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  jpeg_mem_dest(&info, &data, &size);
  info.image_width = image.width;
  info.image_height = image.height;
  info.input_components = 1;
  info.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 98, TRUE);
  jpeg_start_compress(&info, TRUE);
  for (std::size_t start = 0; start < image.values.size(); start += image.width) {
    auto* row = const_cast<JSAMPROW>(&image.values[start]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  return bytes.substr(0, size);
}

Files text_model(const Scene& scene) {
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
    for (const double value : pose_numbers(view.pose)) images += fmt::format(" {}", value);
    images += fmt::format(" {} {}\n{}\n", i + 1, view.name, i % 2 == 1 ? "" : "1.5 2.5 -1");
    track += fmt::format(" {} 0", i + 10);
  }
  std::string points;
  int id = 0;
  for (const Vector& point : points_of(scene))
    points += fmt::format("{} {} {} {} 9 9 9 0.5{}\n", ++id, point.x, point.y, point.z, track);
  return {{"sparse/cameras.txt", cameras}, {"sparse/images.txt", images}, {"sparse/points3D.txt", points}};
}

Files binary_model(const Scene& scene) {
  std::string cameras;
  std::string images;
  std::string track;
  for (std::string* bytes : {&cameras, &images, &track}) put(*bytes, scene.views.size());
  for (std::uint32_t i = 0; i < scene.views.size(); ++i) {
    const View& view = scene.views[i];
    put(cameras, i + 1, 1 - i % 2, std::int64_t{view.camera.width}, std::int64_t{view.camera.height});
    for (const double value : parameters(view.camera, i % 2 == 1)) put(cameras, value);
    put(images, i + 10, pose_numbers(view.pose), i + 1);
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

Files images_and_pairings(const Scene& scene) {
  Files files;
  for (const View& view : scene.views) {
    files["images/" + view.name] =
        view.name.ends_with(".png") ? encode_png(view.image) : encode_jpeg(view.image);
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
