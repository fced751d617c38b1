// What the stereo job does about faulty photos, and about the maps of earlier jobs.
#include "plugins/stereo/files/workspace.hpp"
#include "tests/plugins/stereo/image_writer.hpp"
#include "tests/plugins/stereo/jobs.hpp"

namespace tune::test {
namespace {

// The workspace is also the output.
class StereoJobs {
 public:
  StereoJobs() { write_workspace(sandbox); }

  // Returns what it said.
  std::string run(const std::string& settings, int status = 0) const {  // NOLINT(modernize-use-nodiscard)
    const Result result = sandbox.tune(
        Words{"run", "--plugin", "stereo", "--backend", "cpu", "--input", "ws", "--output", "ws"} +
        as_settings("max_image_size=64 iterations=1 " + settings));
    INFO(result.err);
    REQUIRE(result.status == status);
    return result.err;
  }

  // How many files of the output have `part` in their names.
  [[nodiscard]] int count(const std::string& part) const {
    int files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sandbox.path("ws/stereo"))) {
      if (entry.path().filename().string().find(part) != std::string::npos) ++files;
    }
    return files;
  }

  Sandbox sandbox;
};

}  // namespace

TEST_CASE("neither a copy of the photos nor a forgotten --input costs a workspace its maps") {
  const StereoJobs jobs;
  jobs.run("filter=true");
  const int maps = jobs.count(".bin");
  jobs.sandbox.shell(
      "touch -d 2001-01-01 ws/images/*; cp ws/stereo/stamps/centre.png.photometric "
      "ws/stereo/stamps/a.jpg.photometric");
  CHECK_CONTAINS(jobs.sandbox.refusal({"run", "--plugin", "stereo", "--backend", "cpu", "--output", "ws"}),
                 "give --input");
  jobs.run("views=centre.png");
  CHECK(jobs.count(".bin") == maps);
}

TEST_CASE("a damaged photo costs its views and their old maps, and the others are finished") {
  const StereoJobs jobs;
  jobs.sandbox.write("ws/stereo/patch-match.cfg",
                     "centre.png\n__auto__, 3\nabove.png\n__all__\nbelow.png\ncentre.png, above.png\n");
  jobs.run("pictures=true");
  const std::string photo = jobs.sandbox.read("ws/images/above.png");
  jobs.sandbox.write("ws/images/above.png", photo.substr(0, 500));
  const std::string said = jobs.run("pictures=true", 1);
  CHECK_CONTAINS(said, "above.png: it is a damaged");
  CHECK_CONTAINS(
      said, "2 of 3 views got no map: above.png (its photo cannot be used); below.png (its source above.png");
  CHECK(jobs.count("centre.png") == 4);
  CHECK(jobs.count("above.png") + jobs.count("below.png") == 0);

  stereo::Workspace workspace(jobs.sandbox.path("ws"), {});
  const std::vector<stereo::Task> for_tuning = workspace.few_tasks();
  REQUIRE(for_tuning.size() == 1);
  CHECK(workspace.load(for_tuning).views.size() == 4);

  jobs.sandbox.shell("mv ws/images away");
  CHECK_CONTAINS(jobs.run("pictures=true", 2), "none of the views' photos can be used");
  CHECK(jobs.count("centre.png") == 4);
}

TEST_CASE("a view with a black photo or an empty map is named, and the job fails") {
  const StereoJobs jobs;
  const stereo::GreyImage black{128, 96, std::vector<std::uint8_t>(std::size_t{128} * 96)};
  jobs.sandbox.write("ws/images/above.png", stereo::test::encode_image(black, {.format = "PNG"}));
  CHECK_CONTAINS(jobs.run("filter=false", 1), "1 of 5 views got no map: above.png (its photo is blank");
  CHECK(jobs.count(".photometric.bin") == 8);
  // At these depths, no source sees what the view does.
  CHECK_CONTAINS(jobs.run("views=centre.png depth_min=0.001 depth_max=0.002", 1),
                 "centre.png (its map is empty");
  CHECK(jobs.count(".photometric") == 0);
}

TEST_CASE("a job leaves the current maps of other views, and none of other inputs or settings") {
  const StereoJobs jobs;
  jobs.run("geometric=true pictures=true");
  CHECK(jobs.count(".geometric") == 20);
  CHECK_CONTAINS(jobs.run("views=centre.png"), "removed the maps of other inputs or settings");
  CHECK(jobs.count(".geometric") == 0);
  CHECK(jobs.count(".photometric") == 3);
  jobs.run("views=above.png");
  CHECK(jobs.count(".photometric") == 6);

  // Another photo of the same size and date.
  jobs.sandbox.write("ws/stereo/patch-match.cfg", "centre.png\nbelow.png\nabove.png\ncentre.png\n");
  const std::filesystem::path below = jobs.sandbox.path("ws/images/below.png");
  jobs.sandbox.shell("printf 1 >>ws/images/below.png");
  jobs.run("views=centre.png");
  const std::filesystem::file_time_type date = last_write_time(below);
  jobs.sandbox.shell("truncate -s -1 ws/images/below.png; printf 2 >>ws/images/below.png");
  last_write_time(below, date);
  jobs.run("views=above.png");
  CHECK(jobs.count("centre.png") == 0);
}

TEST_CASE("a map that someone rewrote is neither reused nor removed") {
  const StereoJobs jobs;
  jobs.run("views=centre.png geometric=true");
  const std::string name = "ws/stereo/depth_maps/centre.png.geometric.bin";
  const std::filesystem::file_time_type date = last_write_time(jobs.sandbox.path(name));
  std::string edited = jobs.sandbox.read(name);
  edited[100] ^= 1;
  jobs.sandbox.write(name, edited);
  last_write_time(jobs.sandbox.path(name), date);
  CHECK_CONTAINS(jobs.run("views=centre.png geometric=true", 2), "has been changed since");
  CHECK_CONTAINS(jobs.run("views=centre.png"), "fusion may take them for current: centre.png.geometric");
  CHECK(jobs.sandbox.read(name) == edited);
}

TEST_CASE("a job goes on from a kill between two files, and a map that is made anew keeps its mode") {
  const StereoJobs jobs;
  jobs.run("views=centre.png,above.png");
  jobs.sandbox.shell("cd ws/stereo/depth_maps; rm above.png.*; chmod 600 centre.png.*");
  jobs.run("views=centre.png window=9");
  CHECK(jobs.count("above.png") == 0);
  CHECK(jobs.sandbox.shell("stat -c %a ws/stereo/depth_maps/centre.png.*") == "600\n");
}

}  // namespace tune::test
