// Reading COLMAP workspaces: every form gives the same scene, and every fault its cause.
#include <cstring>

#include "plugins/stereo/files/image_file.hpp"
#include "plugins/stereo/files/map_file.hpp"
#include "plugins/stereo/files/workspace.hpp"
#include "tests/plugins/stereo/workspace_writer.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace stereo::test {
namespace {

using tune::test::error_of;

Files workspace(bool binary) {
  Files files = images_and_pairings(small_scene());
  files.merge(binary ? binary_model(small_scene()) : text_model(small_scene()));
  return files;
}

Scene load(const Files& files, const Selection& selection = {}) {
  const tune::test::Sandbox sandbox;
  for (const auto& [name, contents] : files) sandbox.write(name, contents);
  const Workspace opened(sandbox.path(""), selection);
  return opened.load(opened.tasks());
}

void replace(std::string& text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

void check_is_small_scene(const Scene& scene) {
  REQUIRE(scene.views.size() == 5);
  REQUIRE(scene.tasks.size() == 5);
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const View& got = scene.views[i];
    const View& expected = small_scene().views[i];
    CHECK(got.name == expected.name);
    CHECK(length(got.pose.to_world(got.camera.ray(3, 90)) -
                 expected.pose.to_world(expected.camera.ray(3, 90))) < 1e-9);
    CHECK(std::ranges::equal(got.image.values, expected.image.values,
                             [](int a, int b) { return std::abs(a - b) <= 4; }));
    CHECK(scene.tasks[i].sources.size() == 4);
  }
  CHECK(scene.tasks[0].truth.values == small_scene().tasks[0].truth.values);
  CHECK(scene.tasks[0].depth_min < std::ranges::min(scene.tasks[0].truth.values));
  CHECK(scene.tasks[0].depth_max > std::ranges::max(scene.tasks[0].truth.values));
}

}  // namespace

TEST_CASE("binary and text workspaces give the scene that was written") {
  check_is_small_scene(load(workspace(true)));
  check_is_small_scene(load(workspace(false)));
}

TEST_CASE("a workspace edited on Windows gives the same scene") {
  Files files = workspace(false);
  replace(files["stereo/patch-match.cfg"], "/", "\\");
  replace(files["sparse/images.txt"], "\n\n", "\n");
  for (const char* name :
       {"sparse/cameras.txt", "sparse/images.txt", "sparse/points3D.txt", "stereo/patch-match.cfg"}) {
    replace(files[name], "\n", " \r\n");
    files[name] = "\xEF\xBB\xBF" + files[name] + "\r\n";
  }
  check_is_small_scene(load(files));
}

TEST_CASE("patch-match.cfg takes lists and __all__ and __auto__") {
  Files files = workspace(true);
  files["stereo/patch-match.cfg"] =
      "# Mine\ncentre.png\nabove.png, below.png,\n\nabove.png\n__auto__, 3\nbelow.png\n__all__";
  const Scene scene = load(files);
  REQUIRE(scene.tasks.size() == 3);
  CHECK(scene.tasks[0].sources == std::vector<std::size_t>{3, 4});
  CHECK(scene.tasks[1].sources.size() == 3);
  CHECK(scene.tasks[2].sources.size() == 4);
  files.erase("stereo/patch-match.cfg");
  CHECK(load(files).tasks.size() == 5);
}

TEST_CASE("settings choose views and depth range and image size") {
  const Scene scene = load(workspace(true), {{"above.png"}, 2, 9, 64});
  REQUIRE(scene.tasks.size() == 1);
  const View& view = scene.views[scene.tasks[0].reference];
  CHECK(view.name == "above.png");
  CHECK(scene.tasks[0].depth_max == 9);
  CHECK(view.image.values.size() == std::size_t{64} * 48);
  CHECK(view.camera.fx == small_scene().views[3].camera.fx / 2);
  CHECK(shrink({3, 2, {0, 30, 60, 0, 30, 60}}, 2, 1).values == std::vector<std::uint8_t>{10, 50});
  CHECK_CONTAINS(error_of([] { load(workspace(true), {{"nope.png"}, 0, 0, 0}); }),
                 "'nope.png' is not among the reference images: centre.png");
}

TEST_CASE("a fault in a text file is named with its line") {
  struct Edit {
    const char* file;
    const char* from;
    const char* to;
    const char* message;
  };
  for (const Edit& edit : std::vector<Edit>{
           {"sparse/cameras.txt", "2 SIMPLE_PINHOLE", "2 SIMPLE_RADIAL",
            "cameras.txt:3: the camera model is SIMPLE_RADIAL"},
           {"sparse/cameras.txt", "1 PINHOLE", "1 OPENCV", "colmap image_undistorter"},
           {"sparse/cameras.txt", "1 PINHOLE 128", "1 PINHOLE 999999", "each side must be from 16 to 16384"},
           {"sparse/cameras.txt", "1 PINHOLE 128", "1 PINHOLE 130",
            "it is 128x96, but its camera in the sparse model is 130x96"},
           {"sparse/cameras.txt", "5 PINHOLE", "6 PINHOLE", "images.txt:10: below.png uses camera 5"},
           {"sparse/images.txt", "below.png", "../below.png", "must be a relative path inside images/"},
           {"sparse/images.txt", "below.png", "above.png", "listed twice"},
           {"sparse/points3D.txt", " 14 0", " 77 0", "points3D.txt:1: a point is seen by image 77"},
           {"stereo/patch-match.cfg", "below.png", "belwo.png", "patch-match.cfg:9: 'belwo.png' is no image"},
           {"stereo/patch-match.cfg", "below.png\n__all__", "below.png",
            "ends before the line with the sources"},
           {"stereo/patch-match.cfg", "__all__", "__auto__", "write the number of sources"}}) {
    Files files = workspace(false);
    replace(files[edit.file], edit.from, edit.to);
    CHECK_CONTAINS(error_of([&] { load(files); }), edit.message);
  }
}

TEST_CASE("a truncated or missing file is refused by name") {
  for (const auto& [name, contents] : workspace(true)) {
    if (name.ends_with(".cfg")) continue;
    Files files = workspace(true);
    files[name].resize(contents.size() * 2 / 3);
    CHECK_CONTAINS(error_of([&] { load(files); }), name);
    files.erase(name);
    if (!name.starts_with("ground_truth")) CHECK_CONTAINS(error_of([&] { load(files); }), name);
  }
}

TEST_CASE("headers that claim absurd sizes are refused") {
  for (const char* name : {"sparse/cameras.bin", "sparse/images.bin", "sparse/points3D.bin"}) {
    Files files = workspace(true);
    files[name][6] = 1;
    CHECK_CONTAINS(error_of([&] { load(files); }), "it claims 28147497671");
  }
  CHECK_CONTAINS(error_of([] { decode_depth_map({"f", "2000000000&2000000000&1&abcd"}); }),
                 "no whole depth map");
  std::string jpeg = encode_jpeg(small_scene().views[0].image);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, std::string("\x40\0\x40\0", 4));
  CHECK_CONTAINS(error_of([&] { decode_image({"f", jpeg}, {16384, 16384, 1, 1, 0, 0}); }),
                 "too short for 16384x16384");
}

}  // namespace stereo::test
